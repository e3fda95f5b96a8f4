"""Whatever is answered, changed and undone, in any order, progress is what the plain fold says.

For a longer search, raise HISTORIES.
"""

import os
from collections import Counter

import pytest

from tests.history.scripts import CHANGES, ENROLLED, PAIRS, Author, Model
from tests.support.commands import printed
from tests.support.plain_history import Fold

SEEDS = range(int(os.environ.get("HISTORIES", "12")))
STEPS = 40


def script_of(seed):
    author = Author(seed)
    author.write(1, {"rule": 1})
    author.write(STEPS - 1)
    return author.script


def masters(everyone):
    return {pair for pair, progress in everyone.items() if progress.mastered}


def play(script, stage, heard):
    model, had = Model(), set()
    for step in filter(model.take, script):
        print(step)  # pytest shows these if the test fails
        heard.clear()
        previewed = stage.take(step)

        expected, stored = model.everyone(), stage.everyone()
        for pair in PAIRS:
            assert stored[pair]._asdict() == pytest.approx(expected[pair]._asdict(), abs=1e-8), pair
        assert printed("mastery_verify") == "alg: equals a replay\n"

        gained, lost = masters(expected) - had, had - masters(expected)
        had = masters(expected)
        if previewed:
            promised, reported = previewed
            assert promised == reported
            assert reported[:2] == tuple(sum(who in ENROLLED for who, _ in pairs) for pairs in (gained, lost))

        if step.kind == "import_answers":
            assert heard == []
        else:
            assert net(heard) == dict.fromkeys(gained, 1) | dict.fromkeys(lost, -1)


def net(heard):
    """By how much the signals move a mirror of mastery. Several answers may move it there and back."""
    moved = Counter()
    for name, *pair in heard:
        moved[tuple(pair)] += {"achieved": 1, "lost": -1}[name]
    return {pair: by for pair, by in moved.items() if by}


@pytest.mark.parametrize("seed", SEEDS)
def test_progress_previews_and_signals_follow_the_plain_fold(new_stage, heard, seed):
    play(script_of(seed), new_stage(), heard)


def test_the_histories_reach_the_states_that_matter():
    reached = set()
    for seed in SEEDS:
        model, kinds, before = Model(), {}, Model().everyone()
        for step in filter(model.take, script_of(seed)):
            kinds[step.at], after = step.kind, model.everyone()
            if after != before:
                reached.add(f"undo {kinds[step.what['change']]}" if step.kind == "undo" else step.kind)
            before = after
            reached |= {"stuck" for progress in after.values() if progress.stuck}
            for pair in masters(after):
                sources = [name for name, since in Fold(model, *pair).sources().items() if since]
                if len(sources) == 1:
                    reached.add((sources[0], after[pair].slipped))
    assert reached >= {"stuck", "record", "retract", *CHANGES, *(f"undo {kind}" for kind in CHANGES)}
    assert reached >= {
        (source, slipped)
        for source in ("earned", "kept", "granted", "undone rule")
        for slipped in (True, False)
    }
