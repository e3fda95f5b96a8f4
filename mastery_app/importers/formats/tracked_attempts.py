"""Each attempt's own result in an Open edX tracking log, under the key that it has if it is already there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from mastery_app.core import capa
from mastery_app.importers.answers import ReadAnswer
from mastery_app.importers.earlier_answers import EarlierAnswers
from mastery_app.importers.reading import cells, tracking_logs
from mastery_app.importers.reading.json_records import number_at, text_at
from mastery_app.importers.reading.lookahead import after_reading_all
from mastery_app.importers.reading.source import Source, parsed
from mastery_app.importers.reading.tables import ROWS_PER_CHUNK
from mastery_app.importers.reading.tracking_logs import GRADE_CHANGED, LogEvent
from mastery_app.storage import bulk

_CHECKS = {"problem_check", "save_problem_check"}
_RESET = "reset_problem"


class _Moment(NamedTuple):
    """An attempt or a Reset."""

    row: int
    learner: str
    user_id: str
    item: str
    at: int
    number: int | None = None
    score: float | None = None  # none while a grader is awaited
    is_reset: bool = False


def _is_wanted(kind: str, sender: str) -> bool:
    return sender == "server" and kind in (*_CHECKS, _RESET, GRADE_CHANGED)  # the browser's copy has no grade


class TrackedAttempts:
    """Iterate over it once. `mistaken_keys` then has the live answers that the log shows to be no attempts.

    Version 0.1 recorded those: the 0 of a Reset, and an external grade beside its submission.
    """

    def __init__(self, source: Source, item_names: dict[str, str]) -> None:
        self._source, self._item_names, self._skip = source, item_names, source.summary.skip
        self._no_answer = _("not an answer that the server graded")
        # By user id and item: when externally graded problems were submitted, and the graders' replies.
        self._submitted: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._replies: defaultdict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)
        self.mistaken_keys: set[str] = set()

    def __iter__(self) -> Iterator[ReadAnswer]:
        events = tracking_logs.events(self._source, _is_wanted, self._no_answer)
        earlier = EarlierAnswers(self._source)
        for batch in bulk.batched(after_reading_all(filter(None, map(self._moment, events))), ROWS_PER_CHUNK):
            stored = earlier.of({(moment.learner, moment.item) for moment in batch})
            for moment in batch:
                if answer := self._answer(moment, stored[moment.learner, moment.item]):
                    yield answer

    def _moment(self, event: LogEvent) -> _Moment | None:
        row, payload = event.row, event.payload
        item = parsed(row, "event.problem_id", cells.shortened, text_at(payload, "problem_id"))
        moment = _Moment(row, event.learner, text_at(event.data, "context", "user_id"), item, event.at)
        if event.type not in _CHECKS:
            self._skip(self._no_answer, row)
            if event.type == _RESET:
                return moment._replace(is_reset=True)
            self._note_reply(event, item)
            return None
        most = parsed(row, "event.max_grade", partial(number_at, payload), "max_grade")
        if most is not None and most <= 0:
            self._skip(_("worth no points"), row)
            return None
        score = parsed(row, "event", partial(_score, payload), most)
        is_queued = any(part.get("queuestate") for part in _results(payload).values())
        if not item or (score is None and not is_queued):
            self._skip(_("no score"), row)
            return None
        if is_queued:
            self._submitted[moment.user_id, item].append(event.at)
        if name := text_at(event.data, "context", "module", "display_name"):
            self._item_names[item] = parsed(row, "context.module", cells.shortened, name)
        number = text_at(payload, "attempts")
        return moment._replace(
            score=score, number=int(number) if re.fullmatch("[0-9]{1,9}", number) else None
        )

    def _note_reply(self, event: LogEvent, item: str) -> None:
        if not event.learner or "/xqueue/" in text_at(event.data, "context", "path"):
            names = ("weighted_earned", "weighted_possible")
            earned, most = (
                parsed(event.row, f"event.{n}", partial(number_at, event.payload), n) for n in names
            )
            if earned is not None and most:
                self._replies[text_at(event.payload, "user_id"), item].append(
                    (event.at, capa.share(earned, most))
                )

    def _answer(self, moment: _Moment, stored: list[capa.Stored]) -> ReadAnswer | None:
        if moment.is_reset:
            self._disown(stored, moment.at)
            return None
        score = moment.score
        if score is None:
            if not (replies := self._replies_to(moment)):
                self._skip(_("an external grader's reply is not in the file"), moment.row)
                self._disown(stored, moment.at)
                return None
            score = replies[-1][1]
            for at, _reply in replies:
                self._disown(stored, at)
        same = capa.same_attempt(stored, moment.at, moment.number, is_logged=True)
        if same and not same.is_logged:
            stored[stored.index(same)] = same._replace(at=moment.at, is_logged=True)  # no other attempt's now
        key, at = same[:2] if same else (capa.key(moment.item, moment.at, moment.number), moment.at)
        return ReadAnswer(moment.row, moment.learner, moment.item, (), score, at, key)

    def _replies_to(self, moment: _Moment) -> list[tuple[int, float]]:
        """The platform ignores a reply once the learner has submitted again."""
        whose = moment.user_id, moment.item
        following = min((at for at in self._submitted[whose] if at > moment.at), default=float("inf"))
        return sorted(reply for reply in self._replies[whose] if moment.at < reply[0] < following)

    def _disown(self, stored: list[capa.Stored], at: int) -> None:
        same = capa.same_attempt(stored, at, None, is_logged=True)
        if same and not same.is_logged and same.number is None:
            self.mistaken_keys.add(same.key)


def _results(payload: dict[str, Any]) -> dict[str, dict[str, Any]]:
    found = payload.get("correct_map")
    is_map = isinstance(found, dict) and all(isinstance(part, dict) for part in found.values())
    return payload["correct_map"] if is_map else {}


def _score(payload: dict[str, Any], most: float | None) -> float | None:
    """`grade` may be the highest, first or average score, so it serves only where the parts are not given."""
    if results := _results(payload):
        for part in results.values():
            if not isinstance(part.get("npoints"), bool):  # a course's own grader may give True
                number_at(part, "npoints")
        if (earned := capa.points(results)) is None:
            return None
    else:
        earned = number_at(payload, "grade")
    if earned is not None and most is not None:
        return capa.share(earned, most)
    return {"correct": 1.0, "incorrect": 0.0}.get(text_at(payload, "success"))
