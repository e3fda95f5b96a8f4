from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from mastery_app import catalog
from mastery_app.changes import sending
from mastery_app.management.base import MasteryCommand
from mastery_app.progress import grade_notices


class Command(MasteryCommand):
    help = "Send `grade_changed` anew for every learner, and fail if a receiver raises."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--course", metavar="KEY", help="By default, every course that has a grade.")
        parser.add_argument(
            "--changed", action="store_true", help="Only the grades that the receivers may not have yet."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        key = options["course"]
        courses = sending.graded_courses() if key is None else [catalog.existing_course(key)]
        if not grade_notices.is_heard():
            raise CommandError("Nothing receives `grade_changed`. Connect a receiver in `AppConfig.ready()`.")
        failed = 0
        for course in courses:
            delivery = sending.send_changed(course) if options["changed"] else sending.send_anew(course)
            failed += delivery.failed
            if options["verbosity"]:
                self.stdout.write(f"{course.key}: {delivery.sent} sent, {delivery.failed} failed")
        if failed:
            raise CommandError("Some grades were not delivered, and will be tried again. The log says why.")
