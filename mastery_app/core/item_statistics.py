"""How hard each item is, how well it tells strong learners from weak, and whether its key looks wrong."""

from dataclasses import dataclass

import numpy as np

from mastery_app.core.arrays import Bools, Floats, Ints, run_starts, stable_order
from mastery_app.core.practice import AnswerLog

FEWEST_LEARNERS = 20  # for a discrimination, and so for a flag
# The log odds for a wrong key that it takes to raise a flag.
EVIDENCE_NEEDED = 1.5
# A very hard item can be sound, so its difficulty counts for no more than this.
MOST_EVIDENCE_FROM_DIFFICULTY = 1.5
DISCRIMINATION_SPREAD = 0.1
LEAST_TYPICAL_DISCRIMINATION = 0.1
LEAST_DIFFICULTY_SPREAD = 0.6  # logits
MOST_CORRECT = 0.8  # an item that more get right is never flagged
FAR_HARDER = 3.0  # logits
_SHRINKAGE = 2  # answers at the class's average, added to each learner's own
_STAGE_SHRINKAGE = 30
_STAGES = 8  # answers from the eighth on are taken to come equally late
_MAD_TO_SPREAD = 1.4826
_LONGEST_TIME = 86_400.0


@dataclass(frozen=True)
class ItemStatistics:
    """One row per component and item, sorted so, from each learner's first try. Undefined is NaN."""

    component: Ints
    item: Ints
    learners: Ints
    correct: Floats  # the mean score
    discrimination: Floats
    median_time: Floats
    suspect: Bools


def item_statistics(answers: AnswerLog) -> ItemStatistics:
    rows, row_item = _first_tries(answers)
    first = rows[run_starts(row_item)]
    learners = np.bincount(row_item)
    score = answers.score[rows]
    correct = np.bincount(row_item, score) / learners
    group = np.cumsum(run_starts(answers.component[first])) - 1
    surprise = score - correct[row_item]
    stage = group[row_item] * _STAGES + np.minimum(answers.sequences.position[rows], _STAGES - 1)
    ability, has_others = _mean_of_others(answers.sequences.owner[rows], surprise)
    expected = ability + _mean_of_others(stage, surprise, _STAGE_SHRINKAGE)[0]
    discrimination, compared = _correlations(
        row_item[has_others], expected[has_others], score[has_others], len(learners)
    )
    times = np.minimum(answers.response_time[rows], _LONGEST_TIME)
    return ItemStatistics(
        answers.component[first],
        answers.item[first],
        learners,
        correct,
        discrimination,
        _medians(row_item, times, len(learners)).round(2),
        _looks_wrong(group, compared, correct, discrimination),
    )


def _first_tries(answers: AnswerLog) -> tuple[Ints, Ints]:
    """Their rows, by component and item, and for each the number of that component and item."""
    group = np.cumsum(run_starts(answers.component))
    key = group * (answers.item.max(initial=0) + 1) + answers.item
    order = stable_order(key)
    rows = order[run_starts(key[order], answers.learner[order])]
    return rows, np.cumsum(run_starts(key[rows])) - 1


def _mean_of_others(group: Ints, values: Floats, shrinkage: int = _SHRINKAGE) -> tuple[Floats, Bools]:
    """For each row, the mean of the rest of its group, drawn towards 0; and whether there is a rest."""
    others = np.bincount(group)[group] - 1
    return (np.bincount(group, values)[group] - values) / (others + shrinkage), others > 0


def _correlations(item: Ints, x: Floats, y: Floats, items: int) -> tuple[Floats, Ints]:
    """For each item, with the number of rows behind it."""
    count, sx, sy, sxx, syy, sxy = (
        np.bincount(item, weights, minlength=items) for weights in (None, x, y, x * x, y * y, x * y)
    )
    x_spread, y_spread = count * sxx - sx**2, count * syy - sy**2
    defined = (count >= FEWEST_LEARNERS) & (np.minimum(x_spread, y_spread) > 1e-9)
    return (count * sxy - sx * sy) / np.sqrt(np.where(defined, x_spread * y_spread, np.nan)), count


def _looks_wrong(group: Ints, learners: Ints, correct: Floats, discrimination: Floats) -> Bools:
    """Flipping a key mirrors both figures. Ask which is likelier: a typical item, or its mirror image."""
    judged = learners >= FEWEST_LEARNERS
    learners = np.maximum(learners, 1)

    def typical(values: Floats) -> Floats:
        return _medians(group, np.where(judged, values, np.nan), group.max(initial=-1) + 1)[group]

    usual = np.fmax(typical(discrimination), LEAST_TYPICAL_DISCRIMINATION)
    own = np.nan_to_num(discrimination)
    from_discrimination = -2 * own * usual / (1 / learners + DISCRIMINATION_SPREAD**2)

    share = (correct * learners + 0.5) / (learners + 1)
    ease = np.log(share / (1 - share))
    usual_ease = typical(ease)
    spread = np.maximum(_MAD_TO_SPREAD * typical(np.abs(ease - usual_ease)), LEAST_DIFFICULTY_SPREAD)
    from_difficulty = np.minimum(-2 * ease * usual_ease / spread**2, MOST_EVIDENCE_FROM_DIFFICULTY)
    # So few hit a key that names one wrong option of several that its discrimination says little.
    out_of_reach = (ease < np.minimum(usual_ease, 1) - FAR_HARDER) & (own < learners**-0.5)
    is_mirrored = from_discrimination + from_difficulty >= EVIDENCE_NEEDED
    return judged & (correct <= MOST_CORRECT) & (is_mirrored | out_of_reach)


def _medians(group: Ints, values: Floats, groups: int) -> Floats:
    """Of each group's known values."""
    known = ~np.isnan(values)
    group, values = group[known], values[known]
    counts = np.bincount(group, minlength=groups)
    # Shifting each group into a range of its own lets one plain sort do, several times faster than lexsort.
    width = 2 * np.abs(values).max(initial=0) + 1
    ordered = np.append(np.sort(group * width + values), np.nan)
    starts = np.cumsum(counts) - counts
    middle = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return np.where(counts > 0, middle - np.arange(groups) * width, np.nan)
