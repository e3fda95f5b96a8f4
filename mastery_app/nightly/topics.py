"""Each component's counted answers, kept from the night's first reading or else read again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from mastery_app.core.arrays import Floats, Ints
from mastery_app.core.errors import RuleError
from mastery_app.core.practice import Practice
from mastery_app.core.promise import Answered
from mastery_app.core.sequences import Sequences
from mastery_app.host import get_host
from mastery_app.models import Component, Course
from mastery_app.progress import log
from mastery_app.rules import stand_ins

Memory = dict[str, Any]  # a step's


@dataclass(frozen=True)
class Topic:
    component: Component
    answered: Answered
    difficulties: Floats | None  # by answer, if the rule holds any
    moments: Ints | None  # at which each learner met the rule in force; None if that did not run


def remember(memory: Memory, practice: Practice, components: Sequence[Component]) -> None:
    memory.setdefault(__name__, {}).update((_key(t.component), t) for t in _split(practice, components, True))


def recall(memory: Memory, course: Course, components: Sequence[Component]) -> list[Topic]:
    """As `read`, but in the order given, and it reads only those that are not remembered."""
    known: dict[tuple[int, str], Topic] = memory.setdefault(__name__, {})
    missing = [component for component in components if _key(component) not in known]
    known.update((_key(topic.component), topic) for topic in read(course, missing))
    return [known[key] for key in map(_key, components) if key in known]


def _key(component: Component) -> tuple[int, str]:
    return component.pk, component.rule_digest


def read(course: Course, components: Sequence[Component], *, judged: bool = True) -> Iterator[Topic]:
    """Enrolled learners' answers, as each rule counts and values them. It skips one whose values fail."""
    rules = stand_ins.rules_for(component.rule_digest for component in components)
    for batch in log.batches(components):
        reading = log.Slice(batch, get_host().enrolled(course))
        for digest, sharing in reading.by_rule():
            with suppress(RuleError):  # the night reports that as the rule's failure
                yield from _split(reading.practice(rules[digest], sharing), sharing, judged)


def _split(practice: Practice, components: Sequence[Component], judged: bool) -> Iterator[Topic]:
    answers, sequences, moments = practice.answers, practice.answers.sequences, None
    if judged and not isinstance(practice.rule, stand_ins.StandIn):
        with suppress(RuleError):
            moments = practice.trace.moments([practice.rule.threshold])[:, 0]
    for component in components:
        rows = slice(*np.searchsorted(answers.component, [component.pk, component.pk + 1]))
        own = slice(*np.searchsorted(sequences.starts, [rows.start, rows.stop]))
        learners, lengths = answers.learner[sequences.starts[own]], sequences.lengths[own]
        answered = Answered(Sequences(lengths), learners, answers.score[rows], practice.values[rows])
        difficulties = None if practice.difficulties is None else practice.difficulties[rows]
        yield Topic(component, answered, difficulties, None if moments is None else moments[own])
