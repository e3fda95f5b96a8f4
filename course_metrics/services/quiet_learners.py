"""Who has gone quiet in which unit, so that an instructor can get in touch."""

import numpy as np
from django.db.models import Exists, OuterRef

from course_metrics.core.event_types import EventType
from course_metrics.core.measurements import JOURNEY
from course_metrics.core.tables import NOWHERE, Row, Table
from course_metrics.models import Event
from course_metrics.services import measured
from course_metrics.services.figures import SETUP
from course_metrics.services.score_setup import Setup
from mastery_app.host import get_host
from mastery_app.models import Answer, Report
from mastery_app.models.fields import now_microseconds, to_datetime
from mastery_app.nightly import reports

PLACE = JOURNEY + "place"
MOST_NAMED = 500


class QuietLearners:
    """The report knows where each one stopped, and the logs say who has come back since."""

    def __init__(self, report: Report) -> None:
        self._report, sections = report, reports.sections_of(report)
        self._quiet: Table = np.zeros(0, dtype=[(PLACE, np.int64)])
        # A report from an older version does not say where anyone stopped.
        if PLACE not in dict(sections.get(measured.LAYOUT, default={}).get("learners", [])):
            return
        learners = measured.load_table(sections, "learners", get_host().enrolled(report.course))
        absence = Setup(**sections.get(SETUP)).choices.absence
        self._quiet = learners[absence.is_quiet(learners, now_microseconds()) & (learners[PLACE] != NOWHERE)]

    def units(self) -> list[int]:
        return np.unique(self._quiet[PLACE]).tolist()

    def in_unit(self, unit: int) -> list[Row]:
        """The most recently seen first, since they are the likeliest to come back."""
        here = self._quiet[self._quiet[PLACE] == unit]
        here = here[np.argsort(-here["last_seen"], kind="stable")[:MOST_NAMED]]
        since = {"learner": OuterRef("pk"), "at__gte": self._report.started_at}
        clicks = Event.objects.filter(**since).exclude(type__in=[EventType.LOGIN, EventType.LOGOUT])
        away = self._report.course.learners.filter(
            ~Exists(clicks), ~Exists(Answer.objects.filter(**since)), pk__in=here["learner"].tolist()
        )
        names = get_host().display_names(away)
        return [
            {"learner": pk, "name": names[pk], "stop": stop, "last_seen": to_datetime(last_seen)}
            for pk, stop, last_seen in here[["learner", "stop", "last_seen"]].tolist()
            if pk in names
        ]
