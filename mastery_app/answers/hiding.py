"""Answers that are in the table but in no reader's sight: an import's, until it is published or once undone.

Nobody has to mind them but a writer whose answer has the key of one. That writer comes first.
"""

from collections.abc import Iterable

from mastery_app.models import Answer, Displaced
from mastery_app.storage import bulk


def displace(answer_ids: Iterable[int]) -> None:
    """Free the keys of these hidden answers. Hold their learners' locks."""
    for batch in bulk.batched(answer_ids, bulk.IDS_PER_QUERY):
        answers = Answer.everything.filter(pk__in=batch)
        bulk.insert_rows(Displaced, ("answer", "key"), list(answers.values_list("pk", "key")))
        answers.update(key=None)
