"""Who wants a course's weekly e-mail, and what they were last told."""

from django.conf import settings
from django.db import models

from mastery_app.models.catalog import Component, Course, Learner
from mastery_app.models.fields import InstantField


class Subscription(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="subscriptions", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="mastery_subscriptions")
    # The night has no request, so these two are kept from the one that subscribed.
    site_url = models.TextField()
    language = models.CharField(max_length=35, blank=True)
    sent_at = InstantField(null=True)
    digest = models.CharField(max_length=64, blank=True)  # of what the last e-mail said about the class

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="mastery_subscription")]


class MailedAsStuck(models.Model):
    """Someone who was stuck at the time of the last e-mail. Answers may be uploaded long after their time."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="stuck")
    learner = models.ForeignKey(Learner, models.CASCADE, related_name="+")
    component = models.ForeignKey(Component, models.CASCADE, related_name="+")
