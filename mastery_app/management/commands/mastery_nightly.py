from argparse import ArgumentParser
from time import perf_counter
from typing import Any

from django.core.management.base import CommandError

from mastery_app.management.base import MasteryCommand
from mastery_app.models import Course, Report
from mastery_app.services import catalog, nightly


class Command(MasteryCommand):
    help = "Run the whole nightly job here and now, without a broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--course", metavar="KEY", help="By default, every course.")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["course"] is None:
            nightly.retry_unplaced_calls()
            courses = list(Course.objects.order_by("pk"))
        else:
            courses = [catalog.existing_course(options["course"])]
        failures = []
        for course in courses:
            started = perf_counter()
            report = nightly.run(course)
            if report.status == Report.Status.FAILED:
                failures.append(f"{course.key}: {report.error}")
            elif options["verbosity"]:
                self.stdout.write(f"{course.key}: published in {perf_counter() - started:.1f} s")
        if failures:
            raise CommandError("\n".join(["These courses keep their last good report:", *failures]))
