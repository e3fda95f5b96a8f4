"""The nightly step: measure learners a batch at a time, then analyse the whole course."""

import logging
from collections import ChainMap
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any

import numpy as np

from course_metrics.core.absence import HOUR
from course_metrics.core.activity import Activity
from course_metrics.core.analysis import analyse, as_of
from course_metrics.core.measurements import Cohort, measure
from course_metrics.core.quantities import Quantity
from course_metrics.core.tables import Row
from course_metrics.models import Event, NightlyScore
from course_metrics.services import learner_records, measured, score_history
from course_metrics.services.figures import FIGURES, SETUP
from course_metrics.services.score_setup import Setup
from mastery_app.core.arrays import Ints
from mastery_app.core.errors import describe_error
from mastery_app.host import get_host
from mastery_app.models import Report
from mastery_app.models.fields import now_microseconds
from mastery_app.nightly import reports
from mastery_app.nightly.reports import Sections
from mastery_app.nightly.steps import Output, Step
from mastery_app.storage.arrays import read_columns

logger = logging.getLogger(__name__)

_FAILURES = "metrics-failures"
# Raised whenever the same data would be measured in another way.
_METHOD = 2


class MetricsStep(Step):
    name = "metrics"

    @cached_property
    def _setup(self) -> dict[str, Any]:
        return asdict(Setup.of(self.course))

    def inputs(self) -> Any:
        return [
            _METHOD,
            super().inputs(),
            learner_records.click_versions(self.course),
            self._setup,
            self._cohorts,
        ]

    def parts(self) -> list[Any]:
        # With the hidden events too, since the index alone can then count them.
        batches = learner_records.batches(get_host().enrolled(self.course), Event.everything.all())
        return [{"setup": self._setup, "learners": ids, "number": n} for n, ids in enumerate(batches)]

    def compute(self, part: Any) -> Output:
        setup = Setup(**part["setup"])
        records = learner_records.records(self.course, setup.outline, part["learners"])
        failures: dict[str, str] = {}

        def note(quantity: Quantity, error: Exception) -> None:
            logger.exception("The quantity %r failed in course %r.", quantity.name, self.course.key)
            failures[quantity.name] = describe_error(error)

        found = measure(Activity(setup.outline, records), setup.quantities, note)
        Cohort(setup.outline, setup.quantities, found).try_scoring(note)
        sections: dict[str, dict[Any, Any]] = {_FAILURES: {part["number"]: failures}} if failures else {}
        if part["number"] == 0:
            sections |= {SETUP: {"": part["setup"]}, measured.LAYOUT: {"": measured.layout(found)}}
        return Output(sections, partial(measured.store, measured=found), is_reusable=not failures)

    def combine(self, sections: Sections) -> Output:
        setup = Setup(**sections.get(SETUP))
        failures = ChainMap(*sections.all(_FAILURES).values())
        cohort, now = self._cohort(setup, sections), now_microseconds()
        tables = analyse(cohort, setup.choices)
        dated = as_of(cohort, setup.choices, self._cohorts, now)
        tables["quantities"] = [
            {
                "name": q.name,
                "label": str(q.label),
                "help": str(q.help),
                "category": q.category,
                "kind": q.kind,
            }
            for q in cohort.quantities
        ]
        tables["failures"] = [{"name": name, "error": error} for name, error in sorted(failures.items())]
        until = setup.choices.absence.last_change(cohort.measured.learners)
        clock = {"analysed": now, "until": until, "hour": min(now, until) // HOUR, "tables": list(dated)}
        return Output({FIGURES: tables | dated | {"clock": [clock]}})

    def refresh(self, sections: Sections) -> Output:
        """With no new data, learners still turn into leavers. These tables then hide those of `combine`."""
        clocks, now = sections.get(FIGURES, "clock"), now_microseconds()
        if not clocks:  # an older version began this run
            return Output()
        clock = clocks[0]
        wanted: Row = clock | {"hour": min(now, clock["until"]) // HOUR}
        if wanted == clock:
            return Output()
        last = reports.sections_of(reports.latest(self.course)).all(FIGURES, ["clock", *clock["tables"]])
        if last.get("clock") == [wanted]:
            return Output({FIGURES: last})
        setup = Setup(**sections.get(SETUP))
        dated = as_of(self._cohort(setup, sections), setup.choices, self._cohorts, now)
        return Output({FIGURES: dated | {"clock": [wanted]}})

    def _cohort(self, setup: Setup, sections: Sections) -> Cohort:
        # A quantity that failed for some learners would be biased, so it is left out for all.
        failed = ChainMap(*sections.all(_FAILURES).values())
        return Cohort(
            setup.outline, [q for q in setup.quantities if q.name not in failed], measured.load(sections)
        )

    def on_publish(self, report: Report) -> None:
        if report.outdated:
            return
        sections = reports.sections_of(report)
        tables, setup = sections.all(FIGURES, ["score", "quantity_scores"]), sections.get(SETUP)
        day = score_history.day_of(report.started_at)
        NightlyScore.objects.filter(course=self.course, day=day).delete()
        for score in tables["score"]:
            basis = {
                "weights": {
                    row["quantity"]: row["weight"] for row in tables["quantity_scores"] if row["weight"]
                },
                "method": _METHOD,
                "balance": setup["balance"],
                "skipped_units": sorted(unit["key"] for unit in setup["units"] if unit["skipped"]),
            }
            NightlyScore.objects.create(course=self.course, day=day, basis=basis, **score)

    @cached_property
    def _cohorts(self) -> dict[str, Ints]:
        return {
            name: read_columns(learners.order_by("pk"), {"id": np.int64})["id"]
            for name, learners in get_host().cohorts(self.course).items()
        }
