"""What our commands share."""

import os
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from mastery_app.core.errors import MasteryError
from mastery_app.storage import primary


class MasteryCommand(BaseCommand):
    """Turns an error that the user can put right into a message with no traceback."""

    @primary.reading()
    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except MasteryError as error:
            raise CommandError(str(error)) from error
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would complain again on flushing at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(1) from None
