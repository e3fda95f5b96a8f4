"""Clicks in an Open edX tracking log. A subsection is a unit; each of its pages and videos is a slide."""

import re

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics.core.event_types import EventType
from course_metrics.importers.clicks import ClickImporter, ReadClick, video_seconds
from course_metrics.models import Slide
from mastery_app.importers.reading import cells, tracking_logs
from mastery_app.importers.reading.json_records import text_at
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


def _is_click(kind: str, sender: str) -> bool:
    if sender == "server":
        return kind.startswith("/courses/") and bool(_COURSEWARE.search(kind))
    return kind in _FROM_CLIENTS


def _unit(event: LogEvent) -> str:
    for address in (event.type, text_at(event.data, "page"), text_at(event.payload, "id")):
        if found := _COURSEWARE.search(address) or _SEQUENTIAL.search(address):
            return parsed(event.row, "page", cells.shortened, found["unit"] or found["old"])
    return ""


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
        events = tracking_logs.events(self.source, _is_click, _("not about viewing a page or a video"))
        self.add_each(filter(None, map(self._click, events)))

    def _click(self, event: LogEvent) -> ReadClick | None:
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
            kind, slide = EventType.SLIDE, self._page(event, unit) if unit else ""
        if not (unit if event.type in _PRESENCE else slide):
            self.summary.skip(_("not on a page of a subsection"), event.row)
            return None
        # The log has no ids. The page is left out of ours, because it can depend on earlier lines.
        event_id = f"{event.at} {kind.value} {unit} {slide if event.type in _VIDEO else ''}"
        # Nor has it tabs, and a page is closed only after the next was requested. So each unit is a tab.
        return ReadClick(
            event.row, event.learner, event_id, event.at, kind.value, (unit, slide), unit, *seconds
        )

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
