"""What needs attention: differences that are both large enough to matter and too clear to be chance."""

import math
from collections.abc import Collection, Iterator, Mapping
from statistics import median

from course_metrics.core.drop_off import FEWEST_LEARNERS, are_enough
from course_metrics.core.journeys import AT_QUIZ
from course_metrics.core.tables import NOWHERE, Row

# The chance of a false alarm that each kind of finding may spend, over all units or slides together.
FALSE_ALARM = 0.01
# Shared among so many places, the usual chance would hide a slide that loses a third of a small class.
FALSE_ALARM_AT_SLIDES = 0.05
# Once a difference is beyond chance, that it is also large needs less proof.
LARGE_ENOUGH = 0.05

EXCESS_LOSS = 0.05
HEAVY_LOSS = 0.3
HEAVY_AT_A_SLIDE = 0.2
EXCESS_DIFFICULTY = 0.1
LOW_GRADE = 0.5
LOW_COMPLETION = 0.5
OFTEN_IGNORED = 0.25
# With fewer than this share of a unit's learners going on, the class is more likely on holiday.
GOING_ON = 0.1
# Leaving is worse than wandering off the path or skimming, so those learners count for less in the order.
LESSER = 0.3

Tables = Mapping[str, list[Row]]


def find_faults(tables: Tables, placement_units: Collection[int] = ()) -> list[Row]:
    """Findings as data, with those that affect the most learners first."""
    losses = {finding["unit"]: finding for finding in _losses(tables)}
    quizzes = list(_hard_quizzes(tables, placement_units))
    for quiz in quizzes:
        # Where people give up at a hard quiz, the quiz is the cause and comes first.
        if (loss := losses.get(quiz["unit"])) and loss["stop"] == AT_QUIZ:
            quiz["affected"] += loss["affected"]
    warnings = [warning for warning in _gone_quiet(tables) if warning["unit"] not in losses]
    findings = [*quizzes, *losses.values(), *warnings, *_ignored(tables), *_skimmed(tables)]
    return sorted(findings, key=lambda finding: -finding["affected"])


def judged_units(tables: Tables) -> dict[str, set[int]]:
    """For each kind of finding about a unit, the units that there is enough evidence on."""
    return {
        "loss": {row["unit"] for row in _judged(tables) if row["lost"] is not None},
        "hard_quiz": {row["unit"] for row in _spreads(tables, "grade")},
        "skimmed": {row["unit"] for row in _completions(tables)},
    }


def _above(count: int, among: int, rate: float, chance: float) -> bool:
    """Whether `count` of `among` is clearly more than the rate would give."""
    from scipy.special import bdtrc

    return among >= FEWEST_LEARNERS and bool(bdtrc(count - 1, among, rate) < chance)


def _pooled(rows: list[Row]) -> tuple[int, int]:
    return sum(row["judged_left"] for row in rows), sum(row["judged"] for row in rows)


def _stands_out(place: Row, others: list[Row], chance: float) -> bool:
    """Whether one place loses clearly and substantially more than the others, by Fisher's exact test."""
    left, among = _pooled([place])
    others_left, others_among = _pooled(others)
    if others_among < FEWEST_LEARNERS:
        return False
    # Sound units differ a little too, so the excess itself must be clear, and not merely above 0.
    if not _above(left, among, min(others_left / others_among + EXCESS_LOSS, 1), LARGE_ENOUGH):
        return False
    from scipy.stats import hypergeom  # takes most of a second, which a quiet night is spared

    return bool(hypergeom.sf(left - 1, among + others_among, left + others_left, among) < chance)


def _judged(tables: Tables) -> list[Row]:
    return [
        row for row in tables["funnel"] if row["estimate"] is not None and row["judged"] >= FEWEST_LEARNERS
    ]


def _bad_slides(tables: Tables, units: list[Row], baseline: list[Row]) -> Iterator[Row]:
    """Like is compared with like: in a sound course too, people may stop at each unit's first slide."""
    stops = {(stop["unit"], stop["number"]): stop for stop in tables["stops"] if stop["number"]}
    tests = sum(row["slides"] for row in units)
    for row in (row for row in units if row["slides"] > 1):
        own = [stops[key] for number in range(row["slides"]) if (key := (row["unit"], number + 1)) in stops]
        slide = max(own, key=lambda stop: stop["judged_left"], default=None)
        if slide is None:
            continue
        others = [other for other in baseline if other is not row]
        if slide["number"] > _slides_on_the_way(row):
            alike = others  # all who do not go on from the unit are last seen here
        else:
            alike = [
                stops.get((other["unit"], min(slide["number"], last)), other | {"judged_left": 0})
                for other in others
                if (last := _slides_on_the_way(other))
            ]
        left, judged = _pooled([slide])
        others_left, others_judged = _pooled(others)
        if _above(left, judged, HEAVY_AT_A_SLIDE, FALSE_ALARM / len(units)) or (
            _stands_out(slide, alike, FALSE_ALARM_AT_SLIDES / tests)
            and row["estimate"] > others_left / others_judged + EXCESS_LOSS
        ):
            yield slide


def _slides_on_the_way(unit: Row) -> int:
    """Without a quiz, the last slide is the end of the unit."""
    return max(unit["slides"] - (not unit["questions"]), 0)


def _losses(tables: Tables) -> Iterator[Row]:
    units = _judged(tables)
    # Nobody can be lost after the last unit, so it is no measure for the others.
    baseline = [row for row in units if row is not tables["funnel"][-1]]
    slides = {slide["unit"]: slide for slide in _bad_slides(tables, units, baseline)}
    for row in (row for row in units if row["judged_left"]):
        unit, left, judged, chance = row["unit"], row["judged_left"], row["judged"], FALSE_ALARM / len(units)
        others = [other for other in baseline if other is not row]
        if unit in slides or _stands_out(row, others, chance) or _above(left, judged, HEAVY_LOSS, chance):
            others_left, others_judged = _pooled(others)
            elsewhere = others_left / others_judged if others else None
            yield {
                "kind": "loss",
                "unit": unit,
                "affected": left - judged * min(elsewhere or 0, HEAVY_LOSS),
                "learners": judged,
                "count": left,
                "value": row["estimate"],
                "elsewhere": elsewhere,
                **_where(tables, row, "judged_left", slides.get(unit)),
            }


def _where(tables: Tables, unit: Row, column: str, known: Row | None = None) -> Row:
    stops = (stop for stop in tables["stops"] if stop["unit"] == unit["unit"])
    worst = known or max(stops, key=lambda stop: stop[column])
    # Naming the place says something only where there are several to stop at.
    is_telling = known or (
        3 * worst[column] >= unit[column] and (worst["stop"] == AT_QUIZ or unit["slides"] > 1)
    )
    return {"stop": worst["stop"] if is_telling else NOWHERE, "stopped": worst[column]}


def _gone_quiet(tables: Tables) -> Iterator[Row]:
    """An early warning: many are away from one unit, but not yet for long enough to have left."""
    units = [row for row in tables["funnel"] if row["reached"] >= FEWEST_LEARNERS]
    for row in units:
        quiet, reached = row["quiet"], row["reached"]
        if reached - quiet < GOING_ON * reached:  # the next unit may not be open yet
            quiet -= row["quiet_after"]
        if row["quiet"] > row["judged_left"] and _above(quiet, reached, HEAVY_LOSS, FALSE_ALARM / len(units)):
            yield {
                "kind": "quiet",
                "unit": row["unit"],
                "affected": row["quiet"] - reached * HEAVY_LOSS,
                "learners": reached,
                "count": row["quiet"],
                "value": row["quiet"] / reached,
                **_where(tables, row, "quiet"),
            }


def _spreads(tables: Tables, quantity: str) -> list[Row]:
    return [
        row
        for row in tables["boxes"]
        if row["quantity"] == quantity and not row["repeat"] and row["count"] >= FEWEST_LEARNERS
    ]


def _variance(row: Row) -> float:
    """Of the mean."""
    return row["sd"] ** 2 / row["count"]


def _below(row: Row, level: float, chance: float, level_variance: float = 0) -> bool:
    """Whether the mean is clearly below the level, by a one-sided t test."""
    from scipy.special import stdtrit

    margin = stdtrit(row["count"] - 1, 1 - chance) * math.sqrt(_variance(row) + level_variance)
    return bool(row["mean"] + margin < level)


def _shortfall(kind: str, row: Row, affected: float, elsewhere: float | None = None) -> Row:
    return {
        "kind": kind,
        "unit": row["unit"],
        "affected": affected,
        "learners": row["count"],
        "value": row["mean"],
        "elsewhere": elsewhere,
    }


def _hard_quizzes(tables: Tables, placement_units: Collection[int]) -> Iterator[Row]:
    # A placement quiz is meant to find what learners do not know yet.
    quizzes = [row for row in _spreads(tables, "grade") if row["unit"] not in placement_units]
    for row in quizzes:
        others = [other for other in quizzes if other is not row]
        usual = median(other["mean"] for other in others) if others else None
        # Early in a course, the usual grade may rest on one quiz that a few have taken.
        doubt = sum(map(_variance, others)) / max(len(others), 1) ** 2
        level, chance = max(LOW_GRADE, (usual or 0) - EXCESS_DIFFICULTY), FALSE_ALARM / len(quizzes)
        if _below(row, LOW_GRADE, chance) or (
            _below(row, usual or 0, chance, doubt) and _below(row, level, LARGE_ENOUGH, doubt)
        ):
            yield _shortfall(
                "hard_quiz", row, row["count"] * (level + EXCESS_DIFFICULTY - row["mean"]), usual
            )


def _completions(tables: Tables) -> list[Row]:
    # Those who skim are done first, so the first few say little about the rest.
    units = [(row, tables["funnel"][row["unit"]]) for row in _spreads(tables, "completion")]
    return [row for row, counts in units if are_enough(counts["done"], counts["reached"])]


def _skimmed(tables: Tables) -> Iterator[Row]:
    units = _completions(tables)
    for row in units:
        if _below(row, LOW_COMPLETION, FALSE_ALARM / len(units)):
            yield _shortfall("skimmed", row, LESSER * row["count"] * (LOW_COMPLETION - row["mean"]))


def _ignored(tables: Tables) -> Iterator[Row]:
    """One finding for the whole course, or else one for each unit after which it happens."""
    # Those who stray do so at once, while the others may have to wait for the next unit to open.
    units = [
        row | {name: row[name] + row["waiting"] for name in ("advised", "followed")}
        for row in tables["unit_counts"]
        if row["advised"] or row["waiting"]
    ]
    advised, followed = (sum(row[name] for row in units) for name in ("advised", "followed"))
    chance = FALSE_ALARM / (len(units) + 1)
    places = [
        row
        for row in units
        if _above(row["advised"] - row["followed"], row["advised"], OFTEN_IGNORED, chance)
    ]
    if len(places) != 1 and _above(advised - followed, advised, OFTEN_IGNORED, chance):
        places = [{"unit": NOWHERE, "advised": advised, "followed": followed}]
    # A learner gets a recommendation after each unit, so the busiest unit tells how many they are.
    people = max((row["advised"] for row in units), default=0)
    for row in places:
        ignored = row["advised"] - row["followed"]
        yield {
            "kind": "ignored",
            "unit": row["unit"],
            "affected": LESSER * min(row["advised"], people) * ignored / row["advised"],
            "learners": row["advised"],
            "count": ignored,
            "value": ignored / row["advised"],
        }
