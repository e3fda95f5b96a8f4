"""What followed mastery: who met a rule, after how many questions, and how well they answered next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from mastery_app.core.arrays import TOLERANCE, Floats, Ints, shares
from mastery_app.core.criteria.calibrated import Calibrated, SeveralCalibrated
from mastery_app.core.effort_score import FOLLOW_UP
from mastery_app.core.sequences import ANSWERS_AT_ONCE, Sequences, Trace

Z = 1.959964  # for 95%
FEWEST_TO_FLAG = 5  # learners
# A topic is too hard if few who gave it a fair try reach the target, and their last answers fall short.
FEW = 0.25

Share = dict[str, Any]  # "answers", "learners", and "right", "low" and "high", which are None without answers
Outcome = dict[str, Any]


def clustered_share(right: Floats, answers: Floats) -> Share:
    """The share right with its 95% interval, from each learner's totals.

    One learner's answers are alike, so this is Wilson's interval for as many independent answers as would
    vary as much as these learners do, widened by Student's t because that variance is itself estimated.
    """
    right, answers = right[answers > 0], answers[answers > 0]
    learners, total = len(answers), float(answers.sum())
    found = {"answers": round(total), "learners": learners}
    if not learners:
        return found | dict.fromkeys(("right", "low", "high"))
    share, freedom = min(float(right.sum()) / total, 1.0), max(learners - 1, 1)
    variance = learners / freedom * float(((right - share * answers) ** 2).sum()) / total**2
    # Learners who all did the same show nothing about how alike their answers are: each counts as one.
    size = min(share * (1 - share) / variance, total) if variance > TOLERANCE**2 else learners
    t = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    pull = t**2 / size
    middle = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return found | {"right": share, "low": max(middle - margin, 0.0), "high": min(middle + margin, 1.0)}


@dataclass(frozen=True)
class Answered:
    """One topic's counted answers, with a sequence for each learner."""

    sequences: Sequences
    learners: Ints
    scores: Floats
    values: Floats

    def right_between(self, first: Ints, stop: Ints) -> Floats:
        """Each learner's total score from one of their answers up to another."""
        running, starts = np.concatenate([[0], np.cumsum(self.scores)]), self.sequences.starts
        return np.asarray(running[starts + stop] - running[starts + first])

    def latest(self) -> Share:
        """The last five answers of those who gave as many."""
        lengths = self.sequences.lengths
        counts = FOLLOW_UP * (lengths >= FOLLOW_UP)
        return clustered_share(self.right_between(lengths - counts, lengths), counts.astype(np.float64))


def moments_under(
    criteria: Sequence[Calibrated], topics: Sequence[Answered], accuracies: Sequence[float]
) -> Iterator[Ints]:
    """For each topic under its own criterion, as `Trace.moments` gives them."""
    for places in shares([len(topic.values) for topic in topics], ANSWERS_AT_ONCE):
        sizes = [len(topics[place].sequences) for place in places]
        sequences = Sequences(np.concatenate([topics[place].sequences.lengths for place in places]))
        chosen = np.repeat(np.arange(len(places)), sizes)[sequences.longest_first]
        criterion = SeveralCalibrated([criteria[place] for place in places], chosen)
        trace = Trace(criterion, sequences, np.concatenate([topics[place].values for place in places]))
        yield from np.split(trace.moments(accuracies), np.cumsum(sizes)[:-1])


def outcome(topics: Sequence[tuple[Answered, Ints]]) -> Outcome:
    """Each topic comes with the number, from 0, of the answer that met the rule for each learner, or -1.

    A learner counts once for each topic, but is one cluster in the interval.
    """
    return outcomes([(answered, moments[:, None]) for answered, moments in topics], 1)[0]


def outcomes(topics: Sequence[tuple[Answered, Ints]], rules: int) -> list[Outcome]:
    """Likewise for so many rules at once, whose moments are columns."""
    learners = np.concatenate([np.zeros(0, np.int64), *(answered.learners for answered, _ in topics)])
    people = np.unique(learners)
    after, counts = np.zeros((2, rules, len(people))), np.zeros((3, rules), np.int64)
    for answered, moments in topics:
        questions, lengths = moments.T + 1, answered.sequences.lengths
        reached = questions > 0
        followed = reached * np.minimum(lengths - questions, FOLLOW_UP)
        right = answered.right_between(questions, questions + followed)
        after[:, :, people.searchsorted(answered.learners)] += (right, followed)
        counts += np.sum([reached, questions, reached & (lengths >= FOLLOW_UP)], axis=2)
    return [
        {
            "learners": len(learners),
            "reached": met,
            "questions": asked / met if met else None,
            "reached_of_persistent": persistent,
            "after": clustered_share(*after[:, rule]),
        }
        for rule, (met, asked, persistent) in enumerate(counts.T.tolist())
    ]


def falls_short(after: Share, target: float) -> bool:
    """Beyond what chance explains."""
    return bool(after["learners"] >= FEWEST_TO_FLAG and after["high"] < target)


def is_too_hard(found: Outcome, latest: Share, target: float) -> bool:
    """`found` is for the target, and `latest` for the same topic."""
    return falls_short(latest, target) and found["reached_of_persistent"] < FEW * latest["learners"]
