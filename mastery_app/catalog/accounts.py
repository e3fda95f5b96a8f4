"""Let the host delete a user at any time, whatever we are doing to their courses."""

from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from mastery_app.models import Answer, Course, Learner, LearnerImpact, Progress, RecordedMastery, Restarted
from mastery_app.storage import bulk, locks


@receiver(pre_delete, sender=Learner)
def _lock_first(instance: Learner, origin: Any, **_: Any) -> None:
    """Django deletes progress before its learner, which is the reverse of our order and would deadlock."""
    if getattr(origin, "model", type(origin)) in (Course, Learner):
        return  # a deletion of our own, under the locks
    theirs = (
        Learner.everything.filter(user=instance.user_id) if instance.user_id else Learner.everything.none()
    )
    locks.lock_in_order(Course.objects.filter(pk__in=theirs.values("course")))
    locks.lock_learners(Learner.everything.filter(pk=instance.pk))
    # Django listed what to delete before we had the lock, and a step may have added to that since.
    model: Any
    for model in (Answer, Progress, LearnerImpact, RecordedMastery, Restarted):
        bulk.delete(model._base_manager.filter(learner=instance.pk))
