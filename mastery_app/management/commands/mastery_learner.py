import json
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import CommandError
from django.core.serializers.json import DjangoJSONEncoder

from mastery_app import api
from mastery_app.management.base import MasteryCommand


class Command(MasteryCommand):
    help = "Export as JSON, or erase, everything held about one learner. The user's account stays."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["export", "erase"])
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--user", metavar="USERNAME")
        who.add_argument(
            "--outside-id", metavar="ID", help="Needs --course: another course may use the same id."
        )
        parser.add_argument("--course", metavar="KEY", help="By default, every course.")
        parser.add_argument("--noinput", "--no-input", action="store_false", dest="interactive")

    def handle(self, *args: Any, **options: Any) -> None:
        who = {
            "user": self._user(options["user"]),
            "learner": options["outside_id"],
            "course": options["course"],
        }
        if options["action"] == "export":
            self.stdout.write(json.dumps(api.export_learner(**who), cls=DjangoJSONEncoder, indent=1))
        elif options["interactive"] and not self._is_confirmed():
            raise CommandError("Nothing was erased. To erase without being asked, add --noinput.")
        elif rows := api.erase_learner(**who):
            self.stdout.write(f"Erased {rows} rows.")
        else:
            self.stdout.write(
                "We hold nothing under that name. Is it spelt as in the admin's list of learners?"
            )

    def _is_confirmed(self) -> bool:
        try:
            return input("This cannot be undone. Type 'erase' to go on: ") == "erase"
        except EOFError:
            return False

    def _user(self, name: str | None) -> Any:
        users = get_user_model()
        try:
            return name and users._default_manager.get(**{users.USERNAME_FIELD: name})
        except users.DoesNotExist:
            raise CommandError(f"There is no user named {name!r}.") from None
