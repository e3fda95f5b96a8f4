from argparse import ArgumentParser
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import CommandError

from mastery_app.management.base import MasteryCommand
from mastery_app.models import Token


class Command(MasteryCommand):
    help = "Print a new token with which a server calls the REST API as this user. It is shown only once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--revoke", action="store_true", help="Instead, end all the user's tokens.")
        which.add_argument("--revoke-older", action="store_true", help="Instead, end all but the newest.")

    def handle(self, *args: Any, **options: Any) -> None:
        model = get_user_model()
        user = model._base_manager.filter(**{model.USERNAME_FIELD: options["username"]}).first()
        if user is None:
            raise CommandError(f"There is no user called {options['username']!r}.")
        if not (options["revoke"] or options["revoke_older"]):
            self.stdout.write(Token.issue(user))
            return
        tokens = list(Token.objects.filter(user=user).order_by("-pk").values_list("pk", flat=True))
        ended = tokens[1:] if options["revoke_older"] else tokens
        Token.objects.filter(pk__in=ended).delete()
        self.stdout.write(f"Tokens revoked: {len(ended)}")
