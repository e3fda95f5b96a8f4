"""The map of prerequisites on a learner's page: the topics whose bars it shows, and where each stands."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from mastery_app.presenters.learners import bars, prerequisite_map
from mastery_app.presenters.learners.bars import Bar
from mastery_app.presenters.learners.board import Board
from mastery_app.presenters.learners.prerequisite_map import Map, Note

_TONES = {
    "mastered": "success",
    "slipped": "warning",
    "due": "warning",
    "locked": "locked",
    "hidden": "quiet",
}


def draw(board: Board, shown: Iterable[Bar]) -> Map | None:
    topics = {bar.key: bar for bar in bars.flattened(shown) if bar.key in board.components}
    ids = {key: board.components[key].pk for key in topics}
    builds_on = {
        ids[key]: required
        for key in topics
        if (required := [ids[other] for other in board.builds_on.get(key, ()) if other in topics])
    }
    if not builds_on:
        return None
    names = {ids[key]: bar.name for key, bar in topics.items()}
    return prerequisite_map.laid_out(
        builds_on, names, {ids[key]: _note(board, b) for key, b in topics.items()}
    )


def _note(board: Board, bar: Bar) -> Note:
    texts = {
        "new": _("Ready to start"),
        "learning": _("In progress"),
        "hidden": _("Hidden for now"),
    }
    url = (bar.state == "new" and bar.practice_url) or bars.page_of(board, bar.key)
    return Note(texts.get(bar.state, bar.badge), _TONES.get(bar.state, ""), url)
