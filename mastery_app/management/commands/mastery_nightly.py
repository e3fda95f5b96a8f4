from argparse import ArgumentParser
from typing import Any

from mastery_app.management.base import MasteryCommand
from mastery_app.nightly import runner


class Command(MasteryCommand):
    help = "Run the whole nightly job here and now, without a broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--course", metavar="KEY", help="By default, every course.")

    def handle(self, *args: Any, **options: Any) -> None:
        runs = []
        for report in runner.run_here(options["course"]):
            runs.append(report)
            if options["verbosity"]:
                self.stdout.write(f"{report.course.key}: {report.status} after {report.seconds:.1f} s")
        runner.raise_for_failures(runs)
