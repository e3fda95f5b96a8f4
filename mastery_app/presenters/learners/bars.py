"""Progress bars as HTML, for template tags, for other template engines and for our own pages."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from django.template.loader import render_to_string
from django.urls import NoReverseMatch, reverse
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs, progress
from mastery_app.inputs import Key
from mastery_app.models import Component
from mastery_app.presenters.learners import suggestions, wording
from mastery_app.presenters.learners.board import Board
from mastery_app.progress import ProgressInfo
from mastery_app.rules import stand_ins


@dataclass
class Bar:
    """What `mastery_app/_bar.html` draws. Numbers for attributes are text, which no locale can change."""

    key: str
    name: str
    progress: ProgressInfo | None = None  # None while the host hides it
    state: str = "hidden"  # or new, learning, mastered, slipped, due
    percent: str = "0"
    badge: str = ""
    level: str = ""
    status: str = ""
    marks: list[tuple[str, str]] = field(default_factory=list)  # a level's name, and its place in percent
    why_url: str = ""


def bar_of(info: ProgressInfo) -> Bar:
    rule = info.rule
    if info.mastered:
        state, badge = "slipped" if info.slipped else "mastered", _("Mastered")
    else:
        state, badge = ("learning", "") if info.attempts else ("new", _("Not started"))
    marks = [
        (name, f"{100 * place:.1f}") for name, at in rule.levels.items() if 0 < (place := rule.place(at)) < 1
    ]
    # Beside "Mastered", only a level beyond it is news.
    is_news = info.level and not (info.mastered and rule.levels[info.level] <= rule.threshold)
    level = str(info.level) if is_news else ""
    return Bar(
        info.component, info.name, info, state, str(info.percent), badge, level, wording.status(info), marks
    )


def of_board(board: Board, keys: Iterable[str], *, links: bool = True) -> list[Bar]:
    """The keys must be of components on the board."""
    found = []
    for key in keys:
        if key in board.hidden:
            found.append(Bar(key, str(board.components[key]), status=_("Your progress is hidden for now.")))
            continue
        bar = bar_of(board.visible[key])
        if key in board.reviews_due:
            bar.state, bar.badge = "due", _("Review due")
        elif key in board.review_dates and bar.state != "slipped":
            bar.status += " " + _("Next review: %s.") % wording.day(board.review_dates[key])
        if links and bar.state != "new":
            with suppress(NoReverseMatch):  # a system check names the missing include
                bar.why_url = reverse("mastery_app:my_component", args=[board.person.course, key])
        found.append(bar)
    return found


class Renderer:
    """For one user and one page: however many bars it renders, it reads each course at most twice."""

    def __init__(self, user: Any, *, is_viewer: bool = True, assets: bool = True) -> None:
        """Links and refreshing lead to the viewer's own progress, so they need `is_viewer`."""
        self._user, self._is_viewer = user, is_viewer
        self._is_anonymous = not user or not getattr(user, "is_authenticated", True)
        self._boards: dict[str, Board] = {}
        self._new_rules: dict[str, str] = {}
        self._has_styles = self._has_script = not assets

    def bar(self, course: Key, component: Key, *, live: bool = False) -> SafeString:
        return self.bars(course, [component], live=live)

    def bars(self, course: Key, components: Iterable[Key] | None = None, *, live: bool = False) -> SafeString:
        if self._is_anonymous:
            return SafeString()
        given = {"component": components}
        keys = inputs.cleaned({"component": inputs.optional(inputs.clean_keys)}, given)["component"]
        board = self.board(course, keys)
        bars = [
            of_board(board, [key], links=self._is_viewer)[0]
            if key in board.components
            else self._unanswered(board, key)
            for key in (board.components if keys is None else keys)
        ]
        query = urlencode({"component": keys or ()}, doseq=True)
        refresh = self._refresh_url("mastery_app:my_bars", board, query) if live and keys != () else ""
        return self._render("mastery_app/_bars.html", {"bars": bars}, refresh)

    def next_up(self, course: Key, limit: int = 3, *, live: bool = False) -> SafeString:
        if self._is_anonymous:
            return SafeString()
        board = self.board(course)
        context = {"suggestions": suggestions.suggest(board, limit)}
        refresh = self._refresh_url("mastery_app:my_next_up", board, f"limit={limit}") if live else ""
        return self._render("mastery_app/_next_up.html", context, refresh)

    def is_unlocked(self, course: Key, component: Key) -> bool:
        key = inputs.valid_key("component", component)
        return not self._is_anonymous and not self.board(course).missing(key)

    def board(self, course: Key, keys: Collection[str] | None = None) -> Board:
        """A first request reads only its own components; a second suggests a loop, and reads them all."""
        person = inputs.person(user=self._user, course=course)
        known = self._boards.get(person.course)
        if known is None or known.keys is not None:
            user = self._user if hasattr(self._user, "pk") else None
            self._boards[person.course] = Board(person, None if known else keys, user)
        return self._boards[person.course]

    def _unanswered(self, board: Board, key: str) -> Bar:
        """A component that is yet to be created, under the rule that it will get."""
        course = board.person.course
        if course not in self._new_rules:
            self._new_rules[course] = catalog.inherited_digest(course)
        rule = stand_ins.rule_for(self._new_rules[course])
        return bar_of(progress.describe(board.person, Component(key=key), rule, None))

    def _refresh_url(self, name: str, board: Board, query: str) -> str:
        return f"{reverse(name, args=[board.person.course])}?{query}" if self._is_viewer else ""

    def _render(self, template: str, context: dict[str, Any], refresh_url: str) -> SafeString:
        assets = {"styles": not self._has_styles, "script": bool(refresh_url) and not self._has_script}
        self._has_styles, self._has_script = True, self._has_script or bool(refresh_url)
        return render_to_string(template, {**context, **assets, "refresh_url": refresh_url})
