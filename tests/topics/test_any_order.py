"""Whatever is tagged, grouped, merged and removed, the outline stays sound and undoing takes it all back."""

import random
from contextlib import suppress

import pytest

from mastery_app import api
from mastery_app.models import Component
from tests.topics.reading import masteries, tags, tree

TOPICS, GROUPS, ITEMS = list("abcde"), ["g", "h"], ["q1", "q2", "q3", "q4"]


def state():
    return tree(), tags(), masteries(), api.get_prerequisites(course="alg")


@pytest.mark.parametrize("seed", range(2))
def test_undoing_in_reverse_passes_through_every_earlier_state(course, seed):
    draw = random.Random(seed)
    for key in TOPICS:
        api.set_component(course="alg", component=key, parent=draw.choice(["", *GROUPS]))
    for place, key in enumerate(TOPICS):
        api.set_prerequisites(
            course="alg", component=key, requires=draw.sample(TOPICS[:place], min(place, 1))
        )
    done = []
    for _step in range(10):
        listed = {each.key: each.is_group for each in api.get_components(course="alg")}
        if len(topics := [key for key, is_group in listed.items() if not is_group]) < 2:
            break
        before, (one, other), kind = state(), draw.sample(topics, 2), draw.random()
        with suppress(api.InvalidInputError):  # a merge may close a cycle
            if kind < 0.6:
                mode = draw.choice(["set", "add", "remove"])
                change = api.tag_items(course="alg", items=draw.sample(ITEMS, 3), components=[one], mode=mode)
            elif kind < 0.8:
                change = api.merge_components(course="alg", components=[one], into=other)
            else:
                change = api.remove_components(course="alg", components=[draw.choice(list(listed))])
            done += [(change, before)] if change else []
        assert set(Component.objects.filter(removed=True).values_list("parent", "children", "tags")) <= {
            (None,) * 3
        }
    assert len(done) > 2
    for change, before in reversed(done):
        assert api.preview_undo(course="alg", action=change) == api.undo_action(course="alg", action=change)
        assert state() == before
