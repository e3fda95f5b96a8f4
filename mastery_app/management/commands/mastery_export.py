from argparse import ArgumentParser
from typing import Any

from mastery_app import catalog
from mastery_app.management.base import MasteryCommand
from mastery_app.management.output import add_output_arguments, write_table
from mastery_app.presenters.output import tables


class Command(MasteryCommand):
    help = "Write one of a course's tables as CSV, JSON or xlsx."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", help=f"One of: {', '.join(sorted(tables.builders()))}.")
        parser.add_argument("--course", required=True, metavar="KEY")
        add_output_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        table = tables.build(options["table"], catalog.existing_course(options["course"]))
        write_table(table, options["format"], options["output"], self.stdout)
