"""Names that come with answers. They fill blanks only, so a name that an instructor chose stays."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from mastery_app.inputs import GradedAnswer
from mastery_app.models import Component, Course, Item
from mastery_app.storage import bulk, locks, steps

_PER_STEP = 200


def fill(course_id: int, answer: GradedAnswer) -> None:
    """Hold the course's lock."""
    for model, names in _given([answer]).items():
        _fill(model, course_id, list(names.items()))


def fill_in_steps(course_key: str, answers: Iterable[GradedAnswer]) -> None:
    """For many answers of one course, outside a transaction. It takes no lock unless a name is lacking."""

    def work(model: Any, course: Course, names: Sequence[tuple[str, str]]) -> None:
        locks.lock_course(course)
        _fill(model, course.pk, names)

    given = {model: names for model, names in _given(answers).items() if names}
    for course in Course.objects.filter(key=course_key) if given else ():
        for model, names in given.items():
            blank = set(_nameless(model, course.pk).values_list("key", flat=True))
            for share in bulk.batched((pair for pair in names.items() if pair[0] in blank), _PER_STEP):
                steps.step(partial(work, model, course, share))


def _given(answers: Iterable[GradedAnswer]) -> Mapping[Any, Mapping[str, str]]:
    """By model and key. As with answers that come one by one, the first name wins."""
    courses: dict[str, str] = {}
    items: dict[str, str] = {}
    components: dict[str, str] = {}
    for answer in answers:
        if answer.course_name:
            courses.setdefault(answer.course, answer.course_name)
        if answer.item_name:
            items.setdefault(answer.item, answer.item_name)
        for key, name in answer.component_names.items():
            components.setdefault(key, name)
    return {Course: courses, Item: items, Component: components}


def _nameless(model: Any, course_id: int) -> Any:
    return model.everything.filter(name="", **{"pk" if model is Course else "course": course_id})


def _fill(model: Any, course_id: int, names: Sequence[tuple[str, str]]) -> None:
    for batch in map(dict, bulk.batched(names, _PER_STEP)):
        for pk, key in list(_nameless(model, course_id).filter(key__in=batch).values_list("pk", "key")):
            model.everything.filter(pk=pk).update(name=batch[key])
