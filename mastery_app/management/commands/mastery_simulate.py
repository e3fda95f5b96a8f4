from argparse import ArgumentParser
from typing import Any

from mastery_app.answers import simulated
from mastery_app.core.simulation import HORIZON, SCENARIOS
from mastery_app.management.base import MasteryCommand
from mastery_app.management.scenarios import add_scenario_arguments, checked_scenarios


class Command(MasteryCommand):
    help = "Fill a course with simulated learners, with one component for each scenario."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--course", required=True, metavar="KEY", help="A course with no real answers.")
        add_scenario_arguments(parser, "all twelve")
        parser.add_argument("--learners", type=int, default=200, help="By default, %(default)s.")
        parser.add_argument(
            "--answers", type=int, default=HORIZON, help="Per learner and component, at most."
        )
        parser.add_argument("--stop-at-mastery", action="store_true", help="Under the component's rule.")
        parser.add_argument(
            "--dropout", type=float, default=0.0, help="The chance of leaving after an answer."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        names = ("learners", "answers", "stop_at_mastery", "dropout", "seed")
        plan = simulated.Plan(checked_scenarios(options) or SCENARIOS, *(options[name] for name in names))
        answers = simulated.fill(options["course"], plan)
        if options["verbosity"]:
            self.stdout.write(
                f"{options['course']}: {answers:,} simulated answers on {', '.join(plan.scenarios)}. "
                "Run mastery_nightly for the report."
            )
