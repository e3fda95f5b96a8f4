"""When a mastered component falls due for review, by FSRS. It follows from the answers alone."""

from collections.abc import Iterable, Iterator
from statistics import fmean

from fsrs import Card, Rating, Scheduler

from mastery_app.core.times import EPOCH, MICROSECOND, SECOND

# Answers within this time of a review's first answer belong to that review.
SITTING = 12 * 3600 * SECOND
GOOD_SCORE, PASSING_SCORE = 0.75, 0.5

# Steps of minutes suit flash cards, and fuzzing would move a date each time that it is computed.
_SCHEDULER = Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)


def due_at(mastered_at: int | None, answers: Iterable[tuple[int, float]]) -> int | None:
    """From counted (time, score) pairs in time order. None if neither they nor the mastery have a time."""
    card = due = None
    for at, scores in _sittings(mastered_at, answers):
        mean = fmean(scores)
        rating = Rating.Good if mean >= GOOD_SCORE else Rating.Hard if mean >= PASSING_SCORE else Rating.Again
        card, _entry = _SCHEDULER.review_card(card or Card(card_id=0), rating, EPOCH + at * MICROSECOND)
        # A failed review never puts the date off, so what was due stays due.
        due = min(due, card.due) if due and rating == Rating.Again else card.due
    return None if due is None else (due - EPOCH) // MICROSECOND


def _sittings(
    mastered_at: int | None, answers: Iterable[tuple[int, float]]
) -> Iterator[tuple[int, list[float]]]:
    """Reaching mastery is the first good review, whatever else was answered around it."""
    if mastered_at is not None:
        yield mastered_at, [1.0]
    first = 0 if mastered_at is None else mastered_at + SITTING
    start, scores = 0, list[float]()
    for at, score in answers:
        if at < first:
            continue
        if scores and at >= start + SITTING:
            yield start, scores
            scores = []
        if not scores:
            start = at
        scores.append(score)
    if scores:
        yield start, scores
