"""Progress bars as HTML, for template tags, for other template engines and for our own pages."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from mastery_app import catalog, inputs, progress
from mastery_app.core.mastery import Source
from mastery_app.inputs import Key
from mastery_app.models import Component
from mastery_app.presenters.addresses import url_or_blank
from mastery_app.presenters.learners import suggestions, wording
from mastery_app.presenters.learners.board import Board
from mastery_app.progress import ProgressInfo
from mastery_app.rules import stand_ins

# A page has about this many bars at most. Groups that hold more open on a page of their own.
MOST_BARS = 60
CHEERED_FOR = timedelta(hours=1)
_NOTICES_PER_GROUP = 3


@dataclass
class Bar:
    """What `mastery_app/_bar.html` draws. Numbers for attributes are text, which no locale can change."""

    key: str
    name: str
    progress: ProgressInfo | None = None  # None for a group, and while the host hides it
    state: str = "hidden"  # or locked, new, learning, mastered, slipped, due, group, complete
    percent: str = "0"
    badge: str = ""
    level: str = ""
    status: str = ""
    marks: list[tuple[str, str]] = field(default_factory=list)  # a level's name, and its place in percent
    notices: list[str] = field(default_factory=list)
    is_cheered: bool = False
    why_url: str = ""
    group_url: str = ""
    practice_url: str = ""
    children: list["Bar"] = field(default_factory=list)  # of a group that is shown open


def bar_of(info: ProgressInfo) -> Bar:
    rule = info.rule
    if info.mastered:
        state, badge = ("slipped", _("Slipped")) if info.slipped else ("mastered", _("Mastered"))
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


@dataclass
class Drawer:
    """Makes the bars for components on a board."""

    board: Board
    is_viewer: bool = True  # links and notices are for the learner alone
    practice_links: bool = False
    opens_groups: bool = False  # if they are small enough

    def bars(self, components: Sequence[Component]) -> list[Bar]:
        outline = self.board.outline
        is_open = self.opens_groups and sum(len(outline.topics_in(c)) for c in components) <= MOST_BARS
        return [self._bar(component, is_open) for component in components]

    def _bar(self, component: Component, is_open: bool) -> Bar:
        board, key = self.board, component.key
        if board.outline.is_group(component):
            return self._group(component, is_open)
        if key in board.hidden:
            return Bar(key, str(component), status=_("Your progress is hidden for now."))
        bar = bar_of(info := board.visible[key])
        if not info.mastered and (missing := board.missing(key)):
            bar.state, bar.badge, bar.level = "locked", _("Locked"), ""
            bar.status = wording.locked([str(board.components[other]) for other in missing])
        elif key in board.reviews_due:
            bar.state, bar.badge = "due", _("Review due")
        elif key in board.review_dates and bar.state != "slipped":
            bar.status += " " + _("Next review: %s.") % wording.day(board.review_dates[key])
        if self.is_viewer:
            bar.is_cheered = bar.state == "mastered" and _is_just_earned(info)
            bar.notices = board.notices.get(component.pk, [])
            bar.why_url = page_of(board, key) if info.attempts or info.mastered or bar.notices else ""
            if self.practice_links and bar.state not in ("locked", "mastered"):
                bar.practice_url = board.practice_url(key) or ""
        return bar

    def _group(self, group: Component, is_open: bool) -> Bar:
        board, topics = self.board, self.board.outline.topics_in(group)
        shown = [board.visible.get(topic.key) for topic in topics]
        mastered = sum(one.mastered for one in shown if one)
        bar = Bar(group.key, str(group), state="group", percent=str(100 * mastered // len(shown)))
        bar.status = wording.of_group(mastered, len(shown), sum(one is None for one in shown))
        if mastered == len(shown):
            bar.state, bar.badge = "complete", _("Mastered")
        if is_open:
            bar.children = [self._bar(child, is_open) for child in board.outline.children(group)]
        elif self.is_viewer:
            bar.group_url = page_of(board, group.key)
            news = (f"{topic}: {text}" for topic in topics for text in board.notices.get(topic.pk, ()))
            bar.notices = list(islice(news, _NOTICES_PER_GROUP))
        return bar


def flattened(bars: Iterable[Bar]) -> Iterator[Bar]:
    for bar in bars:
        yield bar
        yield from flattened(bar.children)


def page_of(board: Board, key: str) -> str:
    return url_or_blank("my_component", course=board.person.course, component=key)


def _is_just_earned(info: ProgressInfo) -> bool:
    since = info.mastered_at
    return info.row.source == Source.EARNED and since is not None and timezone.now() - since < CHEERED_FOR


class Renderer:
    """For one user and one page: however many bars it renders, it reads each course at most twice."""

    def __init__(
        self, user: Any, *, request: HttpRequest | None = None, is_viewer: bool = True, assets: bool = True
    ) -> None:
        """Links and refreshing lead to the viewer's own progress, so they need `is_viewer`."""
        self._user, self._request, self._is_viewer = user, request, is_viewer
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
        drawer = Drawer(board, self._is_viewer, practice_links=keys is None, opens_groups=keys is None)
        bars = drawer.bars(board.outline.children(None)) if keys is None else list(self._named(drawer, keys))
        is_live = live and keys != ()
        refresh = self._refresh_url("mastery_app:my_bars", board, component=keys or ()) if is_live else ""
        return self._render("mastery_app/_bars.html", {"bars": bars}, refresh)

    def next_up(self, course: Key, limit: int = 3, *, live: bool = False) -> SafeString:
        if self._is_anonymous:
            return SafeString()
        board = self.board(course)
        context = {"suggestions": suggestions.suggest(board, limit)}
        refresh = self._refresh_url("mastery_app:my_next_up", board, limit=limit) if live else ""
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

    def _named(self, drawer: Drawer, keys: Iterable[str]) -> Iterator[Bar]:
        for key in keys:
            if (component := drawer.board.find(key)) is None:
                yield self._unanswered(drawer.board, key)
            elif not component.removed:
                yield from drawer.bars([component])

    def _unanswered(self, board: Board, key: str) -> Bar:
        """A component that is yet to be created, under the rule that it will get."""
        course = board.person.course
        if course not in self._new_rules:
            self._new_rules[course] = catalog.inherited_digest(course)
        rule = stand_ins.rule_for(self._new_rules[course])
        return bar_of(progress.describe(board.person, Component(key=key), rule, None))

    def _refresh_url(self, name: str, board: Board, **query: Any) -> str:
        return reverse(name, args=[board.person.course], query=query) if self._is_viewer else ""

    def _render(self, template: str, context: dict[str, Any], refresh_url: str) -> SafeString:
        assets = {"styles": not self._has_styles, "script": bool(refresh_url) and not self._has_script}
        self._has_styles, self._has_script = True, self._has_script or bool(refresh_url)
        return render_to_string(
            template, {**context, **assets, "refresh_url": refresh_url, "request": self._request}
        )
