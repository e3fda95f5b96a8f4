"""What a course's weekly e-mail says."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.urls import get_script_prefix
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mastery_app import progress, registry
from mastery_app.catalog.outline import Outline
from mastery_app.core.concerns import Concern
from mastery_app.core.i18n import percent
from mastery_app.core.practice import Pair
from mastery_app.core.times import sortable
from mastery_app.host import get_host
from mastery_app.models import Report, Subscription
from mastery_app.models.fields import to_microseconds
from mastery_app.nightly import reports
from mastery_app.nightly.open_alerts import active_since
from mastery_app.presenters.addresses import url_or_blank
from mastery_app.presenters.instructors import health
from mastery_app.storage import bulk

MOST_LINES = 5
MOST_NAMES = 8


class Line(NamedTuple):
    subject: str
    detail: str
    url: str


class Part(NamedTuple):
    heading: str
    lines: list[Line]


class News:
    """Read it under the subscription's language."""

    def __init__(self, subscription: Subscription, report: Report) -> None:
        self._subscription, self._course = subscription, subscription.course
        self._sections = reports.sections_of(report)
        self._topics = Outline.of(self._course).topics

    @property
    def is_worth_sending(self) -> bool:
        """A course in which nothing has happened would say the same every week."""
        has_changed = (
            any(part.lines for part in self._about_class) and self.digest != self._subscription.digest
        )
        return has_changed or bool(self._newly_stuck)

    @property
    def digest(self) -> str:
        said = [line[:2] for part in self._about_class for line in part.lines]
        return hashlib.sha256(ascii(said).encode()).hexdigest()

    def parts(self) -> list[Part]:
        parts = [Part(_("Newly stuck"), list(self._stuck_lines())), *self._about_class]
        return [part for part in parts if part.lines]

    def url(self, name: str, **arguments: Any) -> str:
        """Empty for a page that the site has given no address."""
        path = url_or_blank(name, course=self._course.key, **arguments)
        return path and f"{self._subscription.site_url}/{path.removeprefix(get_script_prefix())}"

    @cached_property
    def stuck(self) -> dict[Pair, int | None]:
        """Since when each is stuck, the latest to answer first. Those of an old log are long gone."""
        rows = progress.with_concern(Concern.STUCK).filter(
            Exists(get_host().enrolled(self._course).filter(pk=OuterRef("learner"))),
            Q(last_at=None) | Q(last_at__gte=active_since()),
            component__in=self._course.components.all(),
        )
        found = bulk.raw_rows(rows.values_list("component", "learner", "stuck_since", "last_at"))
        return {row[:2]: row[2] for row in sorted(found, key=lambda row: (-sortable(row[3]), row[1]))}

    @cached_property
    def _newly_stuck(self) -> dict[int, list[int]]:
        """Learners by topic."""
        told = set(self._subscription.stuck.values_list("component", "learner"))
        sent_at = to_microseconds(self._subscription.sent_at) if self._subscription.sent_at else 0
        topics, found = {topic.pk for topic in self._topics}, defaultdict(list)
        for (topic, learner), since in self.stuck.items():
            if topic in topics and ((topic, learner) not in told or sortable(since) > sent_at):
                found[topic].append(learner)
        return dict(found)

    def _stuck_lines(self) -> Iterator[Line]:
        stuck = self._newly_stuck
        topics = sorted((t for t in self._topics if t.pk in stuck), key=lambda topic: -len(stuck[topic.pk]))
        shown = {pk for topic in topics[:MOST_LINES] for pk in stuck[topic.pk][:MOST_NAMES]}
        names = get_host().display_names(self._course.learners.filter(pk__in=shown))
        for topic in topics[:MOST_LINES]:
            learners = stuck[topic.pk]
            who = ", ".join(names[pk] for pk in learners[:MOST_NAMES] if pk in names)
            if others := len(learners[MOST_NAMES:]):
                who = _("%(names)s and %(others)d more") % {"names": who, "others": others}
            if learners[1:]:
                yield Line(str(topic), who, self.url("mastery_app:component", component=topic.key))
            else:
                yield Line(
                    str(topic),
                    who,
                    self.url("mastery_app:standing", learner=learners[0], component=topic.key),
                )
        if more := len(topics[MOST_LINES:]):
            yield Line(
                ngettext("%d more topic", "%d more topics", more) % more, "", self.url("mastery_app:help")
            )

    @cached_property
    def _about_class(self) -> list[Part]:
        summary = health.Summary(self._course, self._sections, self._topics)
        return [
            Part(_("What the class finds hard"), list(map(self._hard, summary.hard()[:MOST_LINES]))),
            Part(_("Findings"), list(self._findings(summary))),
        ]

    def _hard(self, found: health.ComponentHealth) -> Line:
        figures = {
            "share": percent(round(found.correct or 0, 2)),
            "answers": found.answers,
            "learners": found.learners,
        }
        detail = _("%(share)s of %(answers)d answers by %(learners)d learners were right.") % figures
        return Line(
            str(found.component), detail, self.url("mastery_app:component", component=found.component.key)
        )

    def _findings(self, summary: health.Summary) -> Iterator[Line]:
        for found in health.with_items(self._course, summary.suspects()[:MOST_LINES]):
            yield Line(str(found.item), _("Its answer key may be wrong."), self.url("mastery_app:content"))
        for path in registry.headlines:
            for headline in import_string(path)(self._course, self._sections):
                yield Line(headline.link, headline.text, self.url(headline.url_name))
