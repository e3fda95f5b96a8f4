"""The arguments that the commands with simulated learners share."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from mastery_app.core.errors import InvalidInputError
from mastery_app.core.parameters import Number, clean_all
from mastery_app.core.simulation import Learners, read_scenario

_LIMITS = {
    "learners": Number("", 1, minimum=1, maximum=200_000, whole=True),
    "answers": Number("", 1, minimum=1, maximum=1000, whole=True),
    "dropout": Number("", 0, minimum=0, maximum=1),
    "weight": Number("", 1, minimum=0, maximum=1000, open_minimum=True),
    "seed": Number("", 0, minimum=0, maximum=2**32, whole=True),
}


def add_scenario_arguments(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--scenario",
        nargs="+",
        action="extend",
        metavar="[NAME=]SCENARIO",
        help="B1 to B6, L1 to L6, or your own: bkt:init=0.2,learn=0.1,slip=0.1,guess=0.25,forget=0 or "
        f"logistic:skill=-1,skill_spread=1,gain=0.3,gain_spread=0.1. By default, {default}.",
    )
    parser.add_argument("--seed", type=int, default=0)


def checked_scenarios(options: Mapping[str, Any]) -> dict[str, Learners]:
    """The scenarios by name, once the numbers among the options are within their limits."""
    clean_all(_LIMITS, {name: options[name] for name in _LIMITS if name in options})
    named = [read_scenario(text) for text in options["scenario"] or ()]
    if len(dict(named)) < len(named):
        raise InvalidInputError({"scenario": "Each needs a name of its own, as in first=B1 second=B1."})
    return dict(named)
