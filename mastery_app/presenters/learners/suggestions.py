"""What a learner should practise next."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from mastery_app.core.errors import InvalidInputError
from mastery_app.core.times import sortable
from mastery_app.inputs import Person
from mastery_app.presenters.learners import wording
from mastery_app.presenters.learners.board import Board
from mastery_app.progress import ProgressInfo, foundations

MAX_SUGGESTIONS = 100


@dataclass(frozen=True)
class Suggestion:
    """One thing to practise.

    Attributes:
        component: The component's key.
        name: What pages call it.
        reason: "prerequisite", "review", "continue", "slipped", "start" or "stuck", in this order of urgency.
        message: The reason, in words for the learner.
        helps_with: For a prerequisite, the key of the component on which the learner is stuck.
        url: What `Host.practice_url` gives for it.
        progress: Where the learner stands on it.
    """

    component: str
    name: str
    reason: str
    message: str
    helps_with: str | None
    url: str | None
    progress: ProgressInfo


def for_person(person: Person, limit: int = 3) -> list[Suggestion]:
    return suggest(Board(person), limit)


def suggest(board: Board, limit: int = 3) -> list[Suggestion]:
    if type(limit) is not int or not 1 <= limit <= MAX_SUGGESTIONS:
        raise InvalidInputError({"limit": _("Expected a whole number from 1 to %d.") % MAX_SUGGESTIONS})
    found: dict[str, Suggestion] = {}
    for reason, progress, stuck_on in _candidates(board):
        key = progress.component
        if key not in found:
            message = _message(reason, progress, stuck_on)
            helps_with = stuck_on.component if stuck_on else None
            url = board.practice_url(key)
            found[key] = Suggestion(key, progress.name, reason, message, helps_with, url, progress)
        if len(found) == limit:
            break
    return list(found.values())


def _candidates(board: Board) -> Iterator[tuple[str, ProgressInfo, ProgressInfo | None]]:
    latest_first = sorted(board.visible.values(), key=lambda one: -sortable(one.row.last_at))
    stuck = {one.component: one for one in latest_first if one.stuck}
    for one in stuck.values():
        if foundation := _foundation(board, one.component):
            yield "prerequisite", foundation, one
    for key in sorted(board.reviews_due, key=board.reviews_due.__getitem__):
        yield "review", board.visible[key], None
    ready = [one for one in latest_first if not one.mastered and not board.missing(one.component)]
    groups = {
        "continue": [one for one in ready if one.attempts and one.component not in stuck],
        "slipped": [one for one in latest_first if one.slipped],
        "start": [one for one in ready if not one.attempts],
        "stuck": [one for one in ready if one.component in stuck],
    }
    for reason, group in groups.items():
        yield from ((reason, one, None) for one in group)


def _foundation(board: Board, key: str) -> ProgressInfo | None:
    """The weakest prerequisite or, while that is itself locked, the weakest of its own."""
    for _step in board.components:  # bounded, should someone have written a cycle into the table
        required = (board.visible[other] for other in board.builds_on.get(key, ()) if other in board.visible)
        weakest = foundations.weakest_of(required)
        if weakest is None or weakest.mastered or not board.missing(weakest.component):
            return weakest
        key = weakest.component
    return None


def _message(reason: str, progress: ProgressInfo, stuck_on: ProgressInfo | None) -> str:
    if stuck_on:
        return _("“%s” builds on this, so practising it first should help.") % stuck_on.name
    return {
        "review": _("You have mastered this. A short review will keep it fresh."),
        "slipped": _("You have mastered this, but your latest answers were weaker."),
        "start": _("You are ready to start this."),
        "stuck": _("This one is proving hard. Ask your instructor for a hand."),
    }.get(reason) or wording.status(progress)
