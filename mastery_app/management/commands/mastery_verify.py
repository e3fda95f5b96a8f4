from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from mastery_app import catalog
from mastery_app.core.errors import MasteryError
from mastery_app.management.base import MasteryCommand
from mastery_app.models import Component, Learner
from mastery_app.progress import verify

MOST_LISTED = 20


class Command(MasteryCommand):
    help = "Compare stored progress with a replay of the answer log, and fail if they differ."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--course", metavar="KEY", help="By default, every course.")
        parser.add_argument("--repair", action="store_true", help="Replace what differs by the replay.")

    def handle(self, *args: Any, **options: Any) -> None:
        total, failures = 0, []
        for course in catalog.one_or_all_courses(options["course"]):
            try:
                pairs = verify.verify(course, repair=options["repair"])
            except MasteryError as error:
                failures.append(f"{course.key}: cannot be replayed. {error}")
                continue
            total += len(pairs)
            outcome = "repaired" if options["repair"] else "differing"
            self.stdout.write(
                f"{course.key}: {len(pairs)} {outcome}" if pairs else f"{course.key}: equals a replay"
            )
            for component, learner in pairs[:MOST_LISTED]:
                self.stdout.write(
                    f"  {Learner.objects.get(pk=learner)} on {Component.objects.get(pk=component).key}"
                )
        if total and not options["repair"]:
            failures.append("Stored progress differs from a replay. Run this again with --repair.")
        if failures:
            raise CommandError("\n".join(failures))
