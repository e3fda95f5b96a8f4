"""The folds that the answers of a batch call for, put off so that they can share one."""

from collections.abc import Iterable

from mastery_app.catalog import tags
from mastery_app.models import Course
from mastery_app.progress import replay
from mastery_app.storage import bulk

_LEARNERS_PER_FOLD = 200


class Folds(dict[int, set[int]]):
    """By learner, the items whose components are out of date. `finish` before the transaction ends."""

    def finish(self) -> None:
        for learners in bulk.batched(self, _LEARNERS_PER_FOLD):
            trained = tags.ever_trained(set().union(*(self[learner] for learner in learners)))
            replay.replay(replay.components_of(Course.objects.get(learners=learners[0]), trained), learners)


def fold(learner_id: int, item_ids: Iterable[int], later: Folds | None) -> None:
    if later is None:
        replay.replay_learner(learner_id, item_ids)
    else:
        later.setdefault(learner_id, set()).update(item_ids)
