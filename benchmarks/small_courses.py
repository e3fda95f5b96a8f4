"""The night of many small courses, beside that of one course with the same answers."""

from dataclasses import fields, replace

from benchmarks import courses
from benchmarks.harness import Bench, seconds
from benchmarks.nightly_job import night
from mastery_app import api

LEARNERS, COMPONENTS, ANSWERS = 25, 15, 5000  # of a class


def _class(everyone: courses.Answers, number: int) -> courses.Answers:
    rows = everyone.learner // LEARNERS == number
    own = courses.Answers(*(getattr(everyone, column.name)[rows] for column in fields(everyone)))
    return replace(own, learner=own.learner % LEARNERS)


def run(bench: Bench) -> None:
    count = bench.size(5, 100)
    everyone = courses.simulate(count * ANSWERS, count * LEARNERS, COMPONENTS)
    night(courses.store("first", _class(everyone, 0)))  # so that neither side pays for the imports
    together = courses.store("together", everyone)
    classes = [courses.store(f"class{number}", _class(everyone, number)) for number in range(count)]
    first, as_one = seconds(lambda: night(*classes)), seconds(lambda: night(together))
    bench.ratio(f"{count} classes of {LEARNERS}", first, "their answers in one course", as_one, at_most=4)
    for course in classes:
        for item in ("item0", f"item{courses.ITEMS_PER_COMPONENT}"):
            api.record_answer(learner="learner0", course=course.key, item=item, score=1)
    later = seconds(lambda: night(*classes))
    bench.ratio(f"a later night, with new answers on 2 topics of {COMPONENTS}", later, "the first", first)
