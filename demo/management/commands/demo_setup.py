from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import transaction

from demo.accounts import ACCOUNTS, PASSWORD
from demo.models import Topic
from demo.seed import seed


class Command(BaseCommand):
    help = "Create the demo's database with a simulated class, and compute its reports. Safe to run again."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write("Preparing the database")
        call_command("migrate", verbosity=0)
        with transaction.atomic():
            if not Topic.objects.exists():
                self.stdout.write("Simulating a class")
                seed()
        try:
            call_command("mastery_backfill", verbosity=0)
        except CommandError as error:  # it names the attempts at fault, and has loaded all the others
            self.stderr.write(str(error), self.style.WARNING)
        self.stdout.write("Running the nightly job")
        call_command("mastery_nightly", verbosity=0)
        self.stdout.write(self.style.SUCCESS("The demo is ready. Its logins:"))
        for name in ACCOUNTS:
            self.stdout.write(f"  {name:<10}  password: {PASSWORD}")
