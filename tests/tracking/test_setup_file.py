"""A course's outline in the file that moves its set-up."""

import json

import pytest
from django.core.management import CommandError

from course_metrics import api
from mastery_app.models import Import
from tests.tracking.commands import command


def test_the_outline_and_its_logic_travel_in_the_set_up_file(outline, tmp_path):
    api.set_adaptive_path(
        course="alg", diagnostic="u1", placement={"u2": 0.5}, basis="mastery", max_repeats=2
    )
    api.set_quantity(course="alg", quantity="chips", label="Chips", maximum=5)
    (path := tmp_path / "set-up.json").write_text(exported := command("mastery_export_setup"))
    assert json.loads(exported)["outline"]["adaptive_path"]["placement"] == {"u2": 0.5}
    api.set_outline(course="next", units=[{"key": "old"}])
    api.set_adaptive_path(course="next", diagnostic="old")
    before = command("mastery_export_setup", course="next")

    command("mastery_import", path, course="next")
    assert command("mastery_export_setup", course="next") == exported
    assert "Nothing new" in command("mastery_import", path, course="next")
    command("mastery_import", "--undo", Import.objects.get().pk, course="next")
    assert command("mastery_export_setup", course="next") == before

    for bad in ({"units": {}}, {"unit": [{"key": "u"}]}, {"adaptive_path": {"diagnostic": "gone"}}):
        path.write_text(json.dumps(json.loads(exported) | {"outline": bad}))
        with pytest.raises(CommandError, match="outline"):
            command("mastery_import", path, course="next")
