"""The command mastery_experiment."""

import json
import sys

import pytest
from django.core.management import CommandError

from mastery_app.core.experiments import EXPERIMENTS
from mastery_app.core.simulation import SCENARIOS, read_scenario
from tests.support.commands import printed


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_gives_a_table_and_a_picture(name, tmp_path):
    picture = tmp_path / "picture.svg"
    own = "<own>=bkt:init=0.2, slip=0.05"
    table = printed(
        "mastery_experiment",
        name,
        "--format",
        "json",
        "--learners",
        200,
        "--picture",
        picture,
        "--scenario",
        "b2",
        own,
    )
    assert {row["scenario"] for row in json.loads(table)} == {"B2", "<own>"}
    assert "&lt;own&gt;" in picture.read_text(encoding="utf-8")


def test_a_picture_can_be_a_png(tmp_path):
    printed("mastery_experiment", "figure1", "--picture", tmp_path / "one.png", "-o", tmp_path / "one.csv")
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")
    assert len((tmp_path / "one.csv").read_text(encoding="utf-8").splitlines()) == 26


def test_a_picture_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(CommandError, match="needs Matplotlib"):
        printed("mastery_experiment", "figure1", "--picture", "one.png")


def test_learners_who_never_answer_right_still_give_figure_3():
    rows = json.loads(
        printed(
            "mastery_experiment", "figure3", "--format", "json", "--scenario", "logistic:skill=-20,gain=0"
        )
    )
    assert [(row["reached"], row["effort"]) for row in rows] == [(0, None)] * 24


def test_scenarios_are_read_by_name_or_by_parameters():
    assert read_scenario("fractions=L2") == ("fractions", SCENARIOS["L2"])
    name, scenario = read_scenario("logistic:gain=0.2")
    assert (name, scenario.params["gain"]) == ("logistic:gain=0.2", 0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scenario", "B7"], "Expected one of B1"),
        (["--scenario", "bkt:init=0,2"], "decimal points"),
        (["--scenario", "bkt:init=nan"], "init: Expected"),
        (["--scenario", "B1", "B1"], "name of its own"),
        (["--learners", "0"], "learners: Expected"),
        (["--seed", "-1"], "seed: Expected"),
        (["--picture", "one.gif"], ".png or .svg"),
        (["--picture", "no/such/folder/one.svg"], "Cannot write"),
    ],
)
def test_bad_arguments_get_a_clear_error(arguments, message):
    with pytest.raises(CommandError, match=message):
        printed("mastery_experiment", "figure1", *arguments)
