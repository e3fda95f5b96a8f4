"""Where learners go from each unit, and where they stop."""

from collections import Counter

import numpy as np

from course_metrics.core.measurements import Cohort
from course_metrics.core.paths import successors
from course_metrics.core.tables import NOWHERE, Row, Table, find, plain, ratio
from mastery_app.core.arrays import Bools, Ints
from mastery_app.core.times import DAY, SECOND

HOUR = 3600 * SECOND


def _moves(steps: Table) -> Counter[tuple[int, int]]:
    following = successors(steps)
    moved = following != NOWHERE
    return Counter(zip(steps["unit"][moved].tolist(), following[moved].tolist(), strict=True))


def transitions(visits: Table, recommended: Table) -> list[Row]:
    """For each move that was made or recommended, its share of the moves from that unit."""
    # A recommendation starts from the unit where it was made, which need not be the one recommended before.
    judged = visits.compress((visits["sent_to"] != NOWHERE) & (visits["went_to"] != NOWHERE))
    made = _moves(visits)
    advised = Counter(judged[["unit", "sent_to"]].tolist())
    advised += _moves(recommended.compress(~np.isin(recommended["learner"], judged["learner"])))
    made_from = Counter(unit for unit, _ in made.elements())
    advised_from = Counter(unit for unit, _ in advised.elements())
    rows = []
    for move in sorted(made.keys() | advised.keys()):
        actual = made[move] / max(made_from[move[0]], 1)
        recommended_share = advised[move] / max(advised_from[move[0]], 1)
        rows.append(
            {
                "unit": move[0],
                "other_unit": move[1],
                "moves": made[move],
                "recommendations": advised[move],
                "actual": actual,
                "recommended": recommended_share,
                "difference": actual - recommended_share,
            }
        )
    return rows


def unit_counts(cohort: Cohort) -> list[Row]:
    """For each unit, the learners who reached it and what followed their visits."""
    measured, size = cohort.measured, len(cohort.outline)
    unit, sent_to, went_to = (measured.visits[name] for name in ("unit", "sent_to", "went_to"))
    sent, went = sent_to != NOWHERE, went_to != NOWHERE

    def count(chosen: Bools) -> Ints:
        return np.bincount(unit[chosen], minlength=size)

    columns = {
        "unit": np.arange(size),
        "reached": np.bincount(measured.units["unit"][measured.units["reached"]], minlength=size),
        "visits": np.bincount(unit, minlength=size),
        "sent_on": count(sent_to > unit),
        "sent_back": count(sent & (sent_to <= unit)),
        "own_way": count(went & ~sent),
        "advised": count(sent & went),
        "followed": count(sent & (sent_to == went_to)),
    }
    return [{name: int(column[row]) for name, column in columns.items()} for row in range(size)]


def endings(cohort: Cohort, active_since: int) -> list[Row]:
    """How many learners stand where, so that who is still active can be worked out again on a later day.

    `seen` is rounded up to the hour, and 0 once it no longer matters. `stranded` is the unit of
    a last visit that no recommendation followed.
    """
    learners, visits = cohort.measured.learners, cohort.measured.visits
    last = visits.compress((visits["went_to"] == NOWHERE) & (visits["sent_to"] == NOWHERE))
    stranded = np.full(len(learners), NOWHERE)
    stranded[find(learners["learner"], last["learner"])] = last["unit"]
    seen = (learners["last_seen"] // HOUR + 1) * HOUR
    seen[(seen < active_since) | learners["finished"]] = 0
    columns = {
        "unit": learners["furthest"],
        "stop": learners["stop"],
        "stranded": stranded,
        "finished": learners["finished"],
        "seen": seen,
    }
    started = learners["furthest"] != NOWHERE
    counts = Counter(zip(*(column[started].tolist() for column in columns.values()), strict=True))
    return [{**dict(zip(columns, key, strict=True)), "learners": count} for key, count in counts.items()]


def active_since(now: int, days: float) -> int:
    return now - round(days * DAY)


def drop_off(counts: list[Row], ended: list[Row], since: int) -> dict[str, list[Row]]:
    """The tables that change with the date: the funnel, each visit's outcome, and where leavers stopped."""
    furthest: Counter[tuple[int, str]] = Counter()
    stranded: Counter[tuple[int, str]] = Counter()
    stops: Counter[tuple[int, int]] = Counter()
    for row in ended:
        status = "finished" if row["finished"] else "active" if row["seen"] >= since else "left"
        furthest[row["unit"], status] += row["learners"]
        stranded[row["stranded"], status] += row["learners"]
        if status == "left":
            stops[row["unit"], row["stop"]] += row["learners"]

    funnel, outcomes = [], []
    started = furthest.total()
    for row in counts:
        unit = row["unit"]
        here = {status: furthest[unit, status] for status in ("left", "active", "finished")}
        funnel.append(
            {
                "unit": unit,
                "reached": row["reached"],
                "went_on": row["reached"] - sum(here.values()),
                **here,
                "lost": plain(ratio(here["left"], row["reached"])),
                "drop_off": plain(ratio(here["left"], started)),
                "furthest": plain(ratio(sum(here.values()), started)),
            }
        )
        visits = {name: row[name] for name in ("sent_on", "sent_back", "own_way")}
        visits |= {status: stranded[unit, status] for status in here}
        outcomes.append(
            {
                "unit": unit,
                "visits": row["visits"],
                **{name: plain(ratio(count, row["visits"])) for name, count in visits.items()},
                "followed": plain(ratio(row["followed"], row["advised"])),
            }
        )
    return {
        "funnel": funnel,
        "outcomes": outcomes,
        "stops": [{"unit": unit, "stop": stop, "left": left} for (unit, stop), left in sorted(stops.items())],
    }
