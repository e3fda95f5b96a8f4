"""From a cohort's measurements to the tables of the report. None of them names a learner."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from course_metrics.core import navigation, statistics
from course_metrics.core.absence import Absence
from course_metrics.core.drop_off import DropOff
from course_metrics.core.findings import find_faults
from course_metrics.core.journeys import ENOUGH_SECONDS
from course_metrics.core.measurements import BY_RECOMMENDED, PUBLISHED, REPEAT, Cohort, Series
from course_metrics.core.metric import Concentration, course_score, joint_metric, square
from course_metrics.core.published import published_profile
from course_metrics.core.quantities import Grade, Mastered
from course_metrics.core.tables import NOWHERE, Row, plain, ratio, split, totals
from course_metrics.core.timeline import PLAYBACK
from mastery_app.core.arrays import Bools, Ints


@dataclass(frozen=True)
class Choices:
    """What the instructor and the site have chosen. A quantity weighs 1 unless given, and 0 leaves it out."""

    weights: Mapping[str, float] = field(default_factory=dict)
    balance: float | None = None
    skipped_units: Collection[int] = ()
    placement_units: Collection[int] = ()
    absence: Absence = field(default_factory=Absence)
    h: Concentration = square


def analyse(cohort: Cohort, choices: Choices) -> dict[str, list[Row]]:
    """The tables that only new data can change."""
    return {
        **_metrics(cohort, choices),
        **_published(cohort, choices.h),
        "slides": list(_slides(cohort)),
        "transitions": navigation.transitions(cohort.measured.visits, cohort.measured.recommended),
    }


def as_of(cohort: Cohort, choices: Choices, groups: Mapping[str, Ints], now: int) -> dict[str, list[Row]]:
    """The tables that also change with the date, as learners turn out to have left.

    `groups` holds each host cohort's learner ids.
    """
    drop_off = DropOff(cohort, now, choices.absence)
    settled, diagnosed = cohort.settled(drop_off.has_left), diagnose(cohort, drop_off, choices)
    members = {name: np.isin(cohort.measured.learners["learner"], ids) for name, ids in groups.items()}
    return {
        **diagnosed,
        **_scores(settled, choices, members),
        **_distributions(settled),
        "outcomes": navigation.outcomes(cohort, diagnosed["unit_counts"], drop_off.has_left),
        "cohorts": list(_cohorts(cohort, members)),
        "cohort_funnels": [
            {"cohort": name, **row}
            for name, among in members.items()
            for row in drop_off.funnel(among)
            if row["reached"]
        ],
    }


def diagnose(cohort: Cohort, drop_off: DropOff, choices: Choices) -> dict[str, list[Row]]:
    """The findings, and the tables that they rest on."""
    settled = cohort.settled(drop_off.has_left)
    tables = {
        "boxes": [
            {**_names(series), "repeat": repeat, **statistics.box(series.values)}
            for repeat in (False, True)
            for quantity in settled.quantities
            for series in settled.in_units(quantity, REPEAT if repeat else "")
        ],
        "unit_counts": navigation.unit_counts(cohort, drop_off.has_left),
        "funnel": drop_off.funnel(),
        "stops": drop_off.stops(),
    }
    findings = find_faults(tables, choices.placement_units)
    for finding in findings:
        if finding["kind"] == "loss":  # clear enough to show, however early
            tables["funnel"][finding["unit"]]["lost"] = finding["value"]
    return {**tables, "findings": findings}


def _cohorts(cohort: Cohort, members: Mapping[str, Bools]) -> Iterator[Row]:
    grades = next((cohort.in_course(q) for q in cohort.quantities if q.name == Grade.name), None)
    for name, among in members.items():
        values = grades.values[among[grades.learners]] if grades else np.zeros(0)
        yield {"cohort": name, "learners": int(among.sum()), "grade": plain(ratio(values.sum(), len(values)))}


def _distributions(cohort: Cohort) -> dict[str, list[Row]]:
    in_units = [list(cohort.in_units(quantity)) for quantity in cohort.quantities]
    overall = [series for quantity in cohort.quantities if (series := cohort.in_course(quantity))]
    by_recommended = [s for q in cohort.quantities if (s := cohort.in_course(q, BY_RECOMMENDED))]
    correlations = statistics.correlations(overall)
    # The paper relates behaviour to other kinds of quantity after dividing by the units recommended.
    renormalised = {series.quantity.name: series for series in by_recommended}
    r_by_recommended = {
        (row["quantity"], row["other_quantity"]): row["r"]
        for row in statistics.correlations([renormalised.get(s.quantity.name, s) for s in overall])
    }
    for row in correlations:
        row["r_by_recommended"] = r_by_recommended.get((row["quantity"], row["other_quantity"]))
    return {
        "overall": [
            {"quantity": series.quantity.name, "by_recommended": flag, **statistics.box(series.values)}
            for flag, group in ((False, overall), (True, by_recommended))
            for series in group
        ],
        "cdfs": [
            {"quantity": s.quantity.name, **point} for s in overall for point in statistics.cdf(s.values)
        ],
        "correlations": correlations,
        "scatter": list(statistics.scatter(overall)),
        "tests": statistics.unit_tests(in_units),
    }


def _names(series: Series) -> Row:
    return {"quantity": series.quantity.name, "unit": series.unit}


def _scores(cohort: Cohort, choices: Choices, members: Mapping[str, Bools]) -> dict[str, list[Row]]:
    every = [series for quantity in cohort.quantities for series in cohort.finest(quantity)]
    chosen = [series for series in every if series.unit not in choices.skipped_units]

    def scored(
        parts: Sequence[Series], names: Row, weights: Mapping[str, float] = choices.weights
    ) -> list[Row]:
        score = course_score(parts, weights, choices.balance)
        return [{**names, **asdict(score)}] if score else []

    def among(member: Bools) -> list[Series]:
        return [
            replace(s, learners=s.learners[member[s.learners]], values=s.values[member[s.learners]])
            for s in chosen
        ]

    return {
        "score": scored(chosen, {}),
        "quantity_scores": [
            row
            for quantity in cohort.quantities
            for row in scored(
                [series for series in chosen if series.quantity is quantity],
                {"quantity": quantity.name, "weight": choices.weights.get(quantity.name, 1)},
                {},
            )
        ],
        "unit_scores": [
            row
            for unit, parts in enumerate(
                split(np.array([s.unit for s in every]) + 1, len(cohort.outline) + 1)[1:]
            )
            for row in scored([every[part] for part in parts], {"unit": unit})
        ],
        "cohort_scores": [
            row for name, member in members.items() for row in scored(among(member), {"cohort": name})
        ],
    }


def _metrics(cohort: Cohort, choices: Choices) -> dict[str, list[Row]]:
    """The paper's metric of our quantities, over all that has been done so far."""
    every = [series for quantity in cohort.quantities for series in cohort.finest(quantity)]
    weighted = [
        series
        for series in every
        if series.unit not in choices.skipped_units and choices.weights.get(series.quantity.name, 1) > 0
    ]
    tables: dict[str, list[Row]] = {"singles": [], "joint": []}
    for series in every:
        consistency, metric = joint_metric([series], choices.h)
        tables["singles"].append(
            {
                **_names(series),
                "learners": len(series.values),
                "mean": float(series.values.mean()),
                "efficacy": float(series.z.mean()),
                "consistency": consistency,
                "metric": metric,
            }
        )
    if weighted:
        consistency, metric = joint_metric(weighted, choices.h)
        tables["joint"].append({"series": len(weighted), "consistency": consistency, "metric": metric})
    return tables


def _published(cohort: Cohort, h: Concentration) -> dict[str, list[Row]]:
    chosen = [
        series
        for quantity in cohort.quantities
        if not isinstance(quantity, Mastered)
        for series in cohort.finest(quantity, PUBLISHED)
    ]
    joint, singles = published_profile(chosen, h)
    return {
        "published": [
            {
                "set": name,
                "consistency": found.consistency,
                "metric": found.metric,
                **statistics.box(found.samples),
            }
            for name, found in joint.items()
        ],
        "samples": [
            {"set": name, "metric": value, "share": rank / len(found.samples)}
            for name, found in joint.items()
            for rank, value in enumerate(np.sort(found.samples).tolist(), 1)
        ],
        "published_units": [
            {**_names(series), "metric": found.metric, **statistics.box(found.samples)}
            for series, found in zip(chosen, singles, strict=True)
            if series.unit != NOWHERE
        ],
    }


def _slides(cohort: Cohort) -> Iterator[Row]:
    outline, reading = cohort.outline, cohort.measured.reading
    size, seconds = len(outline.slide_ids), reading["seconds"]
    playback = {name: totals(reading["slide"], reading[name], size) for name in PLAYBACK}
    for slide, rows in enumerate(split(reading["slide"], size)):
        times = seconds[rows]
        yield {
            "unit": int(outline.slide_units[slide]),
            "slide": slide,
            "opened": len(rows),
            "completed": plain(ratio((times >= ENOUGH_SECONDS).sum(), len(rows))),
            "median_seconds": float(np.median(times)) if len(rows) else None,
            "expected_seconds": float(outline.slide_seconds[slide]),
            **{name: int(counts[slide]) for name, counts in playback.items()},
        }
