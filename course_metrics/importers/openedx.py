"""Clicks in an Open edX tracking log. A subsection is a unit; each of its pages and videos is a slide."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics.core.event_types import EventType
from course_metrics.importers.clicks import ClickImporter, ReadClick, video_seconds
from course_metrics.importers.learning_front_end import PAGE, SUBSECTION, FrontEnd, block
from course_metrics.models import Slide
from mastery_app.importers.reading import cells, tracking_logs
from mastery_app.importers.reading.json_records import text_at
from mastery_app.importers.reading.lookahead import after_reading_all
from mastery_app.importers.reading.source import Source, parsed
from mastery_app.importers.reading.tracking_logs import LogEvent

_VIDEO = {
    name: kind
    for kind, names in {
        EventType.SLIDE: ("load_video", "edx.video.loaded"),
        EventType.PLAY: ("play_video", "edx.video.played"),
        EventType.PAUSE: ("pause_video", "edx.video.paused"),
        EventType.SEEK: ("seek_video", "edx.video.position.changed"),
        EventType.HEARTBEAT: ("stop_video", "edx.video.stopped"),
    }.items()
    for name in names
}
# By how many pages each moves, where it does not say where to.
_TURNS = {
    **dict.fromkeys(("seq_goto", "edx.ui.lms.sequence.tab_selected"), 0),
    **dict.fromkeys(("seq_next", "edx.ui.lms.sequence.next_selected"), 1),
    **dict.fromkeys(("seq_prev", "edx.ui.lms.sequence.previous_selected"), -1),
}
_PRESENCE = {"page_close": EventType.BACKGROUND, "problem_check": EventType.FOREGROUND}
_FROM_CLIENTS = {*_VIDEO, *_TURNS, *_PRESENCE}

# The address of a subsection: on the classic pages, then in the learning front end.
_COURSEWARE = re.compile(r"/courseware/[^/?#]+/(?P<unit>[^/?#]+)(?:/(?P<page>\d{1,4}))?/?(?=$|[?#])")
_SEQUENTIAL = re.compile(r"type@sequential\+block@(?P<unit>[^/?#&]+)|/sequential/(?P<old>[^/?#&]+)")

_LOAD, _OPENING = "/xblock/", "/api/courseware/sequence/"
_LOAD_OF_PAGE = re.compile(rf"{_LOAD}[^/]*{PAGE.pattern}/?")
_STUDIO = re.compile(r"//[^/]+/(container|course|authoring)/")
_FRONT_END = "learning"  # as a tab


class _Line(NamedTuple):
    """A click as far as its own line tells. The last three are only for the learning front end."""

    click: ReadClick
    is_request: bool = False  # for a classic page, which may just redirect to the front end
    page: str = ""  # on which it happened
    target: str = ""  # the page that it turned to
    target_position: int = 0


def _is_click(kind: str, sender: str) -> bool:
    if sender != "server":
        return kind in _FROM_CLIENTS
    if kind.startswith(_LOAD):
        return bool(_LOAD_OF_PAGE.fullmatch(unquote(kind)))
    return kind.startswith(_OPENING) or (kind.startswith("/courses/") and bool(_COURSEWARE.search(kind)))


def _is_from_studio(event: LogEvent) -> bool:
    """An author's editor has the same addresses, but sends no query."""
    return not event.payload.get("GET") and bool(_STUDIO.search(text_at(event.data, "referer")))


def _addresses(event: LogEvent) -> list[str]:
    return [event.type, text_at(event.data, "page"), text_at(event.payload, "id")]


def _unit(event: LogEvent) -> str:
    for address in _addresses(event):
        if found := _COURSEWARE.search(address) or _SEQUENTIAL.search(address):
            return parsed(event.row, "page", cells.shortened, found["unit"] or found["old"])
    return ""


def _block(event: LogEvent, pattern: re.Pattern[str], *texts: str) -> str:
    return parsed(event.row, "page", cells.shortened, block(pattern, unquote(" ".join(texts))))


def _whole(event: LogEvent, name: str) -> int:
    text = text_at(event.payload, name)
    return int(text) if re.fullmatch("[0-9]{1,4}", text) else 0


def _page_turned_to(event: LogEvent) -> int:
    """0 if the learner went past an end of the subsection."""
    if page := _whole(event, "new") or _whole(event, "target_tab"):
        return page
    current = _whole(event, "current_tab")
    page = current + _TURNS[event.type]
    return page if current and page <= _whole(event, "tab_count") else 0


class TrackingLogClicks(ClickImporter):
    name = "openedx"
    label = gettext_lazy("Open edX tracking log")

    @classmethod
    def recognises(cls, source: Source) -> bool:
        return tracking_logs.is_tracking_log(source)

    def read(self) -> None:
        # The platform reopens a subsection at the page where the learner left it, and does not log which.
        self._last_pages: dict[tuple[str, str], int] = {}
        self._front_end = FrontEnd()
        self.add_each(filter(None, map(self._placed, after_reading_all(self._lines()))))

    def _lines(self) -> Iterator[_Line]:
        no_click = _("not about viewing a page or a video")
        for event in tracking_logs.events(self.source, _is_click, no_click):
            if event.type.startswith(_OPENING):
                self._front_end.saw_opening(event.learner, event.at, _block(event, SUBSECTION, event.type))
                self.summary.skip(no_click, event.row)
            elif event.type.startswith(_LOAD) and _is_from_studio(event):
                self.summary.skip(no_click, event.row)
            else:
                yield self._line(event)
        self._front_end.finish()

    def _line(self, event: LogEvent) -> _Line:
        kind, _page, own_id = addresses = _addresses(event)
        is_classic = not kind.startswith(_LOAD) and any(map(_COURSEWARE.search, addresses))
        page = "" if is_classic else _block(event, PAGE, own_id, *addresses)
        line = _Line(self._click(event, is_classic=not page), kind.startswith("/courses/"), page)
        if not page:
            return line
        self._front_end.saw_page(page, _block(event, SUBSECTION, *addresses), _whole(event, "current_tab"))
        if kind.startswith(_LOAD):
            self._front_end.saw_load(event.learner, event.at, page)
            return line._replace(target=page)
        if kind in _TURNS:
            # A jump's `target_tab` may count in another subsection, so it serves only without a `target_id`.
            target = _block(event, PAGE, text_at(event.payload, "target_id"))
            is_jump = text_at(event.payload, "widget_placement") == "left"
            return line._replace(target=target, target_position=0 if is_jump else _page_turned_to(event))
        return line

    def _click(self, event: LogEvent, *, is_classic: bool) -> ReadClick:
        unit, slide = _unit(event), ""
        seconds: tuple[float, ...] = ()
        if event.type in _VIDEO:
            kind, slide = _VIDEO[event.type], self._video(event)
            names = ("old_time", "new_time") if kind == EventType.SEEK else ("currentTime",)
            seconds = tuple(
                video_seconds(event.payload.get(n, event.payload.get("current_time"))) for n in names
            )
        elif event.type in _PRESENCE:
            kind = _PRESENCE[event.type]
        else:
            kind, slide = EventType.SLIDE, self._page(event, unit) if unit and is_classic else ""
        # The log has no ids. The page is left out of ours, because it can depend on other lines.
        event_id = f"{event.at} {kind.value} {unit} {slide if event.type in _VIDEO else ''}"
        # Nor has it tabs, and a page is closed only after the next was requested. So each unit is a tab.
        return ReadClick(
            event.row, event.learner, event_id, event.at, kind.value, (unit, slide), unit, *seconds
        )

    def _placed(self, line: _Line) -> ReadClick | None:
        click, front_end = line.click, self._front_end
        unit, slide = click.place
        if self._is_told_by_a_load(line):
            self.summary.skip(_("a page's load tells the same"), click.row)
            return None
        if line.page:
            if click.type == EventType.SLIDE and not slide:
                slide = line.target or front_end.page_at(
                    front_end.subsection(line.page), line.target_position
                )
                unit, position = front_end.subsection(slide), front_end.position(slide)
                self.outline.titles[slide] = _("Page %.8s") % (position or slide)
            else:
                unit = front_end.subsection(line.page)
            click = click._replace(place=(unit, slide), tab=_FRONT_END)
        if not ((unit or line.page) if click.type in _PRESENCE.values() else slide):
            self.summary.skip(_("not on a page of a subsection"), click.row)
            return None
        return click

    def _is_told_by_a_load(self, line: _Line) -> bool:
        click, front_end = line.click, self._front_end
        if line.page and click.type == EventType.BACKGROUND:
            return front_end.has_moved_on(click.learner, click.at, line.page)
        is_turn = click.type == EventType.SLIDE and not click.place[1] and line.page not in ("", line.target)
        if not (is_turn or line.is_request):
            return False
        return any(page != line.page for page in front_end.loads_near(click.learner, click.at))

    def _video(self, event: LogEvent) -> str:
        """Its block's name, which browsers and mobile apps wrap in different ids."""
        video = text_at(event.payload, "id") or text_at(event.payload, "module_id")
        key = parsed(event.row, "event.id", cells.shortened, re.split("-video-|[@/]", video)[-1])
        self.outline.slides[key]["kind"] = Slide.Kind.VIDEO.value
        self.outline.titles[key] = _("Video %.8s") % key
        if Slide.SHORTEST <= (length := video_seconds(event.payload.get("duration"))) <= Slide.LONGEST:
            self.outline.slides[key]["expected_seconds"] = length
        return key

    def _page(self, event: LogEvent, unit: str) -> str:
        if not (address := _COURSEWARE.search(event.type)):
            page = _page_turned_to(event)
        elif address["page"] or event.payload.get("GET") == {"child": ["first"]}:
            page = int(address["page"] or 1)
        else:
            page = self._last_pages.get((event.learner, unit), 1)
        if not page:
            return ""
        self._last_pages[event.learner, unit] = page
        key = cells.shortened(f"{unit}/{page}")
        self.outline.titles.setdefault(key, _("Page %d") % page)
        return key
