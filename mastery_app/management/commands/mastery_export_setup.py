from argparse import ArgumentParser
from typing import Any

from mastery_app import catalog
from mastery_app.importers import course_setup
from mastery_app.management.base import MasteryCommand


class Command(MasteryCommand):
    help = "Write a course's set-up to standard output, for mastery_import to read into another course."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--course", required=True, metavar="KEY")

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(course_setup.export(catalog.existing_course(options["course"])))
