"""What needs attention: differences that are both large enough to matter and too clear to be chance."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from statistics import median

from course_metrics.core.activity import AT_QUIZ
from course_metrics.core.tables import NOWHERE, Row

# The chance of a false alarm that each kind of finding may spend, over all units or slides together.
FALSE_ALARM = 0.01
FEWEST_LEARNERS = 10

EXCESS_LOSS = 0.05
HEAVY_LOSS = 0.3
EXCESS_DIFFICULTY = 0.1
LOW_GRADE = 0.5
LOW_COMPLETION = 0.5
OFTEN_IGNORED = 0.25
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
    findings = [*quizzes, *losses.values(), *_ignored(tables), *_skimmed(tables)]
    return sorted(findings, key=lambda finding: -finding["affected"])


def _above(count: int, among: int, rate: float, tests: int) -> bool:
    """Whether `count` of `among` is clearly more than the rate would give."""
    from scipy.special import bdtrc

    return among >= FEWEST_LEARNERS and bool(bdtrc(count - 1, among, rate) < FALSE_ALARM / tests)


def _stands_out(left: int, among: int, all_left: int, all_among: int, tests: int) -> bool:
    """Whether one place loses clearly and substantially more than the rest, by Fisher's exact test."""
    if among < FEWEST_LEARNERS or all_among - among < FEWEST_LEARNERS:
        return False
    elsewhere = (all_left - left) / (all_among - among)
    # Sound units differ a little too, so the excess itself must be clear, and not merely above 0.
    if not _above(left, among, min(elsewhere + EXCESS_LOSS, 1), tests=1):
        return False
    from scipy.stats import hypergeom  # takes most of a second, which a quiet night is spared

    return bool(hypergeom.sf(left - 1, all_among, all_left, among) < FALSE_ALARM / tests)


def _losses(tables: Tables) -> Iterator[Row]:
    funnel, slides = tables["funnel"], tables["slides"]
    all_left, all_reached = (sum(row[name] for row in funnel) for name in ("left", "reached"))
    sizes = Counter(row["unit"] for row in slides)
    at_slides = [row for row in tables["stops"] if row["stop"] >= 0]
    left_at_slides, opened = sum(row["left"] for row in at_slides), sum(row["opened"] for row in slides)
    with_bad_slide = {
        row["unit"]
        for row in at_slides
        if _stands_out(row["left"], slides[row["stop"]]["opened"], left_at_slides, opened, len(slides))
    }
    for row in funnel:
        unit, left, reached = row["unit"], row["left"], row["reached"]
        if left and (
            unit in with_bad_slide
            or _stands_out(left, reached, all_left, all_reached, len(funnel))
            or _above(left, reached, HEAVY_LOSS, len(funnel))
        ):
            worst = max((stop for stop in tables["stops"] if stop["unit"] == unit), key=lambda s: s["left"])
            # Naming the place says something only where there are several to stop at.
            is_telling = 3 * worst["left"] >= left and (worst["stop"] == AT_QUIZ or sizes[unit] > 1)
            elsewhere = (all_left - left) / (all_reached - reached) if all_reached > reached else None
            yield {
                "kind": "loss",
                "unit": unit,
                "affected": left - reached * min(elsewhere or 0, HEAVY_LOSS),
                "learners": reached,
                "count": left,
                "value": left / reached,
                "elsewhere": elsewhere,
                "stop": worst["stop"] if is_telling else NOWHERE,
                "stopped": worst["left"],
            }


def _spreads(tables: Tables, quantity: str) -> list[Row]:
    return [
        row
        for row in tables["boxes"]
        if row["quantity"] == quantity and not row["repeat"] and row["count"] >= FEWEST_LEARNERS
    ]


def _below(row: Row, level: float, tests: int) -> bool:
    """Whether the mean is clearly below the level, by a one-sided t test."""
    from scipy.special import stdtrit

    margin = stdtrit(row["count"] - 1, 1 - FALSE_ALARM / tests) * row["sd"] / math.sqrt(row["count"])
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
        others = [other["mean"] for other in quizzes if other is not row]
        usual = median(others) if others else None
        level = max(LOW_GRADE, (usual or 0) - EXCESS_DIFFICULTY)
        if _below(row, level, len(quizzes)):
            yield _shortfall(
                "hard_quiz", row, row["count"] * (level + EXCESS_DIFFICULTY - row["mean"]), usual
            )


def _skimmed(tables: Tables) -> Iterator[Row]:
    units = _spreads(tables, "completion")
    for row in units:
        if _below(row, LOW_COMPLETION, len(units)):
            yield _shortfall("skimmed", row, LESSER * row["count"] * (LOW_COMPLETION - row["mean"]))


def _ignored(tables: Tables) -> Iterator[Row]:
    """One finding for the whole course, or else one for each unit after which it happens."""
    units = [row for row in tables["unit_counts"] if row["advised"]]
    advised, followed = (sum(row[name] for row in units) for name in ("advised", "followed"))
    tests = len(units) + 1
    places = [
        row for row in units if _above(row["advised"] - row["followed"], row["advised"], OFTEN_IGNORED, tests)
    ]
    if len(places) != 1 and _above(advised - followed, advised, OFTEN_IGNORED, tests):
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
