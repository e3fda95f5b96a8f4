from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from mastery_app.core.experiments import EXPERIMENTS, Setup
from mastery_app.management.base import MasteryCommand
from mastery_app.management.output import add_output_arguments, write_table
from mastery_app.management.scenarios import add_scenario_arguments, checked_scenarios
from mastery_app.presenters.output import experiment_charts
from mastery_app.presenters.output.tables import Table


class Command(MasteryCommand):
    help = "Run one of the experiments of Pelánek and Řihák (2017) on simulated learners."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", choices=EXPERIMENTS)
        add_output_arguments(parser)
        parser.add_argument("--picture", type=Path, metavar="FILE", help="Also draw it, as .png or .svg.")
        add_scenario_arguments(parser, "those of the paper")
        parser.add_argument(
            "--weight", type=float, default=Setup.weight, help="What an answer too early costs, in late ones."
        )
        parser.add_argument(
            "--learners",
            type=int,
            default=Setup.tuning_learners,
            help="To tune on; by default, %(default)s. The tables report on five times as many.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        learners, picture = options["learners"], options["picture"]
        if picture and picture.suffix.lower() not in (".png", ".svg"):
            raise CommandError("The picture's name must end in .png or .svg.")
        if picture and not find_spec("matplotlib"):
            raise CommandError("A picture needs Matplotlib: install it, or this package's extra “pictures”.")
        setup = Setup(checked_scenarios(options), options["weight"], learners, 5 * learners, options["seed"])
        rows = list(EXPERIMENTS[options["name"]](setup))
        if picture:
            from mastery_app.presenters.output import pictures

            try:
                pictures.save(experiment_charts.CHARTS[options["name"]](rows), picture)
            except OSError as error:
                raise CommandError(f"Cannot write {picture}: {error.strerror}.") from error
        cells = [
            [round(cell, 4) if isinstance(cell, float) else cell for cell in row.values()] for row in rows
        ]
        write_table(Table(list(rows[0]), cells), options["format"], options["output"], self.stdout)
