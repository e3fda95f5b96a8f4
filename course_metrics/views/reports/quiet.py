"""The one page of the report that names learners."""

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from course_metrics.core.journeys import AT_QUIZ
from course_metrics.core.tables import NOWHERE, Row
from course_metrics.services.quiet_learners import MOST_NAMED, QuietLearners
from course_metrics.views.reports.pages import DropOff, MetricsPage
from course_metrics.views.reports.panel import Column, Panel


class Quiet(MetricsPage):
    name, title, under = "quiet", gettext_lazy("Who has gone quiet"), DropOff.name

    def panels(self) -> list[Panel]:
        quiet = QuietLearners(self.report) if self.report else None
        units, titles = self.figures.setup["units"], self.figures.unit_titles
        positions = {units[position]["key"]: position for position in (quiet.units() if quiet else [])}
        key, links = self.pick("unit", {key: titles[position] for key, position in positions.items()})
        rows = quiet.in_unit(positions[key]) if quiet and key else []
        return [
            Panel(
                _("Who has gone quiet in “%s”") % titles[positions[key]] if key else str(self.title),
                _(
                    "They last worked in this unit, have not finished the course, and have been away for "
                    "a while or have left. Anyone who has come back since the report is left out. The list "
                    "holds up to %d, with the most recently seen first."
                )
                % MOST_NAMED,
                "quiet-learners",
                [self._shown(row) for row in rows],
                [
                    Column("name", _("Learner")),
                    Column("day", _("Last seen"), "day"),
                    Column("place", _("Stopped at")),
                ],
                empty=_("They have all come back.")
                if key
                else _("The last report lists nobody as gone quiet."),
                links=links,
            )
        ]

    def _shown(self, row: Row) -> Row:
        seen, stop = row["last_seen"], row["stop"]
        slide = {} if stop in (AT_QUIZ, NOWHERE) else self.figures.setup["slides"][stop]
        return row | {
            "name_url": reverse("mastery_app:learner", args=[self.course.key, row["learner"]]),
            "day": timezone.localdate(seen) if timezone.is_aware(seen) else seen.date(),
            "place": _("The quiz") if stop == AT_QUIZ else slide.get("title") or slide.get("key"),
            "place_url": slide.get("url"),
        }
