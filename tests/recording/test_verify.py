"""The command mastery_verify."""

import pytest
from django.core.management import CommandError, call_command

from mastery_app.models import Progress


@pytest.mark.parametrize("damage", [lambda rows: rows.update(estimate=0.1), lambda rows: rows.delete()])
def test_verify_finds_and_repairs_damaged_progress(pupil, other_pupil, damage, capsys):
    pupil.answer(1, 1)
    other_pupil.answer(1)
    call_command("mastery_verify")
    damage(Progress.objects.filter(learner__user=pupil.user))
    with pytest.raises(CommandError, match="--repair"):
        call_command("mastery_verify", course="alg")
    assert f"1 differing\n  {pupil.user} on fractions" in capsys.readouterr().out
    call_command("mastery_verify", repair=True)
    assert pupil.on().estimate == pytest.approx(0.51)
