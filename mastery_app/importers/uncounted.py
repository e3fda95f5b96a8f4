"""Say in the summary how many of a file's new answers will not count, and why."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from django.utils.translation import gettext as _

from mastery_app.core.arrays import Bools, Floats
from mastery_app.core.practice import AnswerLog
from mastery_app.core.times import NO_TIME
from mastery_app.importers.reading.spool import Rows, take
from mastery_app.importers.summary import Summary
from mastery_app.models import Course, Progress, Tag
from mastery_app.rules import backends
from mastery_app.storage import bulk


class Uncounted:
    """Made in the transaction that has created the file's items and components."""

    def __init__(self, course: Course, component_sets: Sequence[tuple[int, ...]]) -> None:
        digests = dict(course.components.values_list("pk", "rule_digest"))
        rules = backends.rules_for(digests.values())
        self._intervals = {pk: rules[digest].retry_interval for pk, digest in digests.items()}
        self._sets = component_sets
        self._tags = defaultdict(list)
        for item, component in Tag.objects.filter(component__course=course).values_list("item", "component"):
            self._tags[item].append(component)
        self._pinned = set(course.items.filter(pinned=True).values_list("pk", flat=True))
        self._voided = list(course.items.filter(voided=True).values_list("pk", flat=True))
        restarted = Progress.objects.filter(component__course=course).exclude(restarted_at=None)
        rows = bulk.raw_rows(restarted.values_list("learner", "component", "restarted_at"))
        self._restarts = {(learner, component): at for learner, component, at in rows}

    def count(self, summary: Summary, new: Rows, stored: Rows) -> None:
        """Both have our ids."""
        pairs, pair = np.unique(new["item"] * len(self._sets) + new["components"], return_inverse=True)
        trained = [self._trained(*divmod(each, len(self._sets))) for each in pairs.tolist()]
        untagged = np.array([not ids for ids in trained], bool)[pair]
        summary.count(_("Rows without a component, kept until their item has one"), untagged.sum())
        voided = ~untagged & np.isin(new["item"], self._voided)
        summary.count(_("Will not count, as their question is voided"), voided.sum())

        early = np.zeros(len(pair), bool)
        affected = np.isin(new["learner"], [learner for learner, _component in self._restarts])
        for row in np.flatnonzero(affected & ~untagged & ~voided).tolist():
            restarts = (self._restarts.get((new["learner"][row], pk)) for pk in trained[pair[row]])
            early[row] = all(at is not None and new["at"][row] <= at for at in restarts)
        summary.count(_("Will not count, as they come before a restart"), early.sum())

        shortest = [min((self._intervals[pk] for pk in ids), default=0) for ids in trained]
        interval = np.where(voided | early, 0, np.array(shortest, np.float64)[pair])
        label = _("Will not count, as quick retries of a question (the rule's retry_interval)")
        summary.count(label, _quick_retries(new, interval, stored))

    def _trained(self, item: int, components: int) -> list[int]:
        named = self._sets[components]
        ids = named if named and item not in self._pinned else self._tags.get(item, ())
        return [pk for pk in ids if pk in self._intervals]


def _quick_retries(new: Rows, interval: Floats, stored: Rows) -> int:
    stored = take(stored, ~stored["retracted"] & (stored["at"] != NO_TIME))
    found = 0
    for seconds in np.unique(interval[interval > 0]).tolist():
        rows = np.flatnonzero((interval == seconds) & (new["at"] != NO_TIME))
        tries = {name: np.append(stored[name], new[name][rows]) for name in ("learner", "item", "at")}
        if not (is_repeat := _repeated(tries)).any():
            continue
        # Rows that share a key are one answer.
        rows = rows[is_repeat[len(stored["at"]) :]]
        answers = dict(zip(zip(new["learner"][rows], new["key"][rows], strict=True), rows, strict=True))
        rows, old = np.array([*answers.values()], np.int64), take(stored, is_repeat[: len(stored["at"])])
        tries = {name: np.append(old[name], new[name][rows]) for name in tries}
        order = np.lexsort((tries["at"], tries["learner"]))
        unused = dict.fromkeys(
            ("component", "score", "response_time", "hints"), np.zeros(len(order), np.int64)
        )
        log = AnswerLog.of(id=order, **take(tries, order), **unused)
        found += int((log.retries(seconds) & (order >= len(old["at"]))).sum())
    return found


def _repeated(tries: Rows) -> Bools:
    pairs = tries["learner"] * (tries["item"].max(initial=0) + 1) + tries["item"]
    _distinct, pair, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    return sizes[pair] > 1
