"""Threshold advice and fitted models for a course's components, alone and pooled."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mastery_app import conf
from mastery_app.catalog.outline import Outline
from mastery_app.core.advice import Advice, Preferences
from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.sample import Sample
from mastery_app.core.sequences import Sequences
from mastery_app.core.study import pooled_advice
from mastery_app.models import Component, Course
from mastery_app.nightly import topics
from mastery_app.nightly.analyses import Batch
from mastery_app.progress import log
from mastery_app.rules import backends

logger = logging.getLogger(__name__)

# Pooling takes components until it has this many answers: more would cost time and change nothing.
POOLED_ANSWERS = 100_000


def preferences() -> Preferences:
    return Preferences(
        price=conf.ANSWER_PRICE(),
        early_weight=conf.EARLY_MASTERY_WEIGHT(),
        target_accuracy=conf.TARGET_ACCURACY(),
        fewest_answers=conf.FEWEST_ANSWERS(),
    )


def sample_of(batch: Batch) -> tuple[Sample, list[str]]:
    """A group for each of the batch's components in turn, and the keys of its items."""
    components = [component for sharing, _ in batch.groups for component in sharing]
    practices, item_keys = [practice for _, practice in batch.groups], batch.reading.item_keys
    logs = [practice.answers for practice in practices]
    items = sorted(item_keys, key=item_keys.__getitem__)
    owners = np.concatenate([answers.component[answers.sequences.starts] for answers in logs])
    sample = Sample(
        Sequences(np.concatenate([answers.sequences.lengths for answers in logs])),
        groups=_places(owners, [component.pk for component in components]),
        group_count=len(components),
        scores=np.concatenate([answers.score for answers in logs]),
        values=np.concatenate([practice.values for practice in practices]),
        difficulties=np.concatenate([_or_zeros(each.difficulties, len(each.answers)) for each in practices]),
        items=_places(np.concatenate([answers.item for answers in logs]), items),
    )
    return sample, [item_keys[item] for item in items]


def _places(ids: Ints, listed: list[int]) -> Ints:
    order = np.argsort(listed)
    return order[np.searchsorted(np.take(listed, order), ids)]


def pooled(course: Course, advice: Mapping[str, Advice], memory: topics.Memory) -> Advice | None:
    """One advice for the components with too little data alone that share the commonest rule among them."""
    small = sorted(
        (
            (component, alone["answers"])
            for component, alone in by_component(course, advice)
            if alone["evidence"] == "insufficient" and alone["answers"]
        ),
        key=lambda pair: pair[0].key,
    )
    commonest = Counter(component.rule_digest for component, _ in small).most_common(1)
    if not commonest or commonest[0][1] < 2:
        return None
    components, sizes = zip(*(pair for pair in small if pair[0].rule_digest == commonest[0][0]), strict=True)
    used = components[: np.searchsorted(np.cumsum(sizes), POOLED_ANSWERS) + 1][: log.COMPONENTS_PER_BATCH]
    read = topics.recall(memory, course, used)
    if not any(len(topic.answered.scores) for topic in read):  # their answers have gone since
        return None
    together = _as_one_group(read)
    people = np.concatenate([topic.answered.learners for topic in read])
    try:
        found = pooled_advice(together, people, backends.rule_for(commonest[0][0]), preferences())
    except Exception:  # a third party's criterion may fail on simulated answers alone
        logger.exception("Pooling the small components of course %r failed.", course.key)
        return None
    return found | {"rule_digest": commonest[0][0], "components": [component.key for component in components]}


def _as_one_group(read: Sequence[topics.Topic]) -> Sample:
    answered = [topic.answered for topic in read]
    sequences = Sequences(np.concatenate([each.sequences.lengths for each in answered]))
    return replace(
        Sample.of_scores(sequences, np.concatenate([each.scores for each in answered])),
        values=np.concatenate([each.values for each in answered]),
        difficulties=np.concatenate([_or_zeros(t.difficulties, len(t.answered.scores)) for t in read]),
    )


def _or_zeros(difficulties: Floats | None, answers: int) -> Floats:
    return np.zeros(answers) if difficulties is None else difficulties


def fitted_model(fits: Mapping[str, Any] | None, name: str) -> Mapping[str, Any]:
    """One model of a component's "models" section; empty if it was not fitted."""
    return next((model for model in (fits or {}).get("models", ()) if model["model"] == name), {})


def by_component(course: Course, sections: Mapping[str, Any]) -> Iterator[tuple[Component, Any]]:
    for component in Outline.of(course).topics:
        if section := sections.get(str(component.pk)):
            yield component, section
