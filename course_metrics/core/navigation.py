"""Where learners go from each unit."""

from collections import Counter

import numpy as np

from course_metrics.core.measurements import Cohort
from course_metrics.core.paths import successors
from course_metrics.core.tables import NOWHERE, Row, Table, find, plain, ratio
from mastery_app.core.arrays import Bools, Ints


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


def unit_counts(cohort: Cohort, has_left: Bools) -> list[Row]:
    """For each unit, the learners who reached it and what followed their visits."""
    measured, size = cohort.measured, len(cohort.outline)
    unit, sent_to, went_to = (measured.visits[name] for name in ("unit", "sent_to", "went_to"))
    sent, went = sent_to != NOWHERE, went_to != NOWHERE

    is_active = ~(has_left | measured.learners["finished"])[
        find(measured.learners["learner"], measured.visits["learner"])
    ]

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
        "waiting": count(sent & ~went & is_active),
        "followed": count(sent & (sent_to == went_to)),
    }
    return [{name: int(column[row]) for name, column in columns.items()} for row in range(size)]


def outcomes(cohort: Cohort, counts: list[Row], has_left: Bools) -> list[Row]:
    """What followed the visits to each unit. A last one with no recommendation takes its learner's state."""
    learners, visits = cohort.measured.learners, cohort.measured.visits
    last = visits.compress((visits["went_to"] == NOWHERE) & (visits["sent_to"] == NOWHERE))
    who = find(learners["learner"], last["learner"])
    states = {"left": has_left, "active": ~has_left & ~learners["finished"], "finished": learners["finished"]}
    ended = {
        name: np.bincount(last["unit"][state[who]], minlength=len(counts)) for name, state in states.items()
    }
    return [
        {
            "unit": row["unit"],
            "visits": row["visits"],
            **{name: plain(ratio(row[name], row["visits"])) for name in ("sent_on", "sent_back", "own_way")},
            **{name: plain(ratio(count[row["unit"]], row["visits"])) for name, count in ended.items()},
            "followed": plain(ratio(row["followed"], row["advised"])),
        }
        for row in counts
    ]
