"""Two courses that ought to end alike are compared with each other. No plain fold says what is right here."""

import os
from itertools import count, islice

import pytest
from django.dispatch import Signal

from mastery_app import adapters, api
from tests.history.scripts import ANSWERS, CHANGES, EVERYTHING, Author, Model, Step, given
from tests.history.stage import arguments, import_rows
from tests.support.commands import printed

ROUNDS = range(max(1, int(os.environ.get("HISTORIES", "12")) // 12))


def ending(stage, script):
    for step in script:
        print(step)  # pytest shows these if the test fails
        stage.take(step)
    return stage.everyone()


def twin_scripts(kind):
    """A history in which one change is undone after several others, and the same without that change.

    What already is as asked goes on no record, so the later changes must ask for something new in both.
    The undo must also have something to put right.
    """
    for seed in count():
        author = Author(seed)
        past = author.write(1, {"rule": 1}) + author.write(8, ANSWERS)
        [change] = author.write(1, {kind: 1}) if kind != "revoke" or can_revoke(author.model) else [None]
        later = author.write(7, {"record": 15} | CHANGES)
        twin = Model()
        if not change or regrades_what_it_brought(change, later) or not all(map(twin.take, past + later)):
            continue
        others = [vars(known) for known in author.model.changes if known.at != change.at]
        if list(map(vars, twin.changes)) == others and twin.everyone() != author.model.everyone():
            undo = Step(author.now + 10, "undo", {"change": change.at, "keep": False})
            yield [*past, change, *later, undo], past + later


def can_revoke(model):
    return any(progress.mastered for progress in model.everyone().values())


def regrades_what_it_brought(change, later):
    """In the twin, such a row would bring the answer."""
    keys = {row.key for row in change.what.get("rows", ())}
    return any(row.key in keys for step in later for row in step.what.get("rows", ()))


@pytest.mark.parametrize("number", ROUNDS)
@pytest.mark.parametrize("kind", CHANGES)
def test_an_undone_change_leaves_a_course_that_never_had_it(new_stage, kind, number):
    script, twin = next(islice(twin_scripts(kind), number, None))
    assert ending(new_stage(), script) == ending(new_stage(), twin)


@pytest.fixture
def backfill():
    rows = []
    api.connect(Signal(), lambda row: arguments(row), name="bulk", history=lambda: [{"row": r} for r in rows])

    def run(given_rows):
        rows[:] = given_rows
        printed("mastery_backfill", "bulk")

    yield run
    del adapters.connected["bulk"]


@pytest.mark.parametrize("seed", range(3 * len(ROUNDS)))
def test_a_file_and_a_backfill_give_what_live_answers_give(new_stage, backfill, tmp_path, seed):
    author = Author(seed)
    timed = {kind: weight for kind, weight in EVERYTHING.items() if kind != "import_answers"}
    past = author.write(1, {"rule": 1}) + author.write(3, {"record": 1}) + author.write(1, {"tag": 1})
    past += author.write(6, timed)
    # Each way in has its own default for a missing time, so all times are stated.
    rows = [
        row._replace(at=given(row.at, step.at), graded_at=given(row.graded_at, step.at))
        for step in author.write(14, {"record": 2, "regrade": 1})
        for row in step.what["rows"]
    ]
    arrival = Step(author.now, "record", {"rows": []})
    later = author.write(2, {kind: CHANGES[kind] for kind in ("rule", "tag", "void", "restart")})

    def results(send):
        stage = new_stage()
        before = ending(stage, [*past, arrival])
        send(rows)
        after = stage.everyone()
        assert after != before
        return after, ending(stage, later)

    live = results(lambda rows: [api.record_answer(**arguments(row)) for row in rows])
    assert results(lambda rows: import_rows(tmp_path, rows)) == live
    assert results(backfill) == live
