from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from django.db.models import QuerySet
from tqdm import tqdm

from mastery_app import adapters
from mastery_app.answers import backfill
from mastery_app.management.base import MasteryCommand


class Command(MasteryCommand):
    help = "Load the site's past answers through its adapters, and catch up with what the hooks missed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("adapters", nargs="*", metavar="ADAPTER", help="By default, all with a history.")
        parser.add_argument("--restart", action="store_true", help="Do not go on from an interrupted run.")
        parser.add_argument(
            "--withdraw-many",
            action="store_true",
            help="Stop counting the answers that the history lacks, however many they are.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = [adapters.named(name) for name in options["adapters"]]
        chosen = chosen or [
            adapter for adapter in adapters.connected.values() if adapter.model or adapter.history
        ]
        if not chosen:
            raise CommandError("No adapter has a history. Call mastery_app.api.connect in an app's ready().")
        if complaints := [
            text for adapter in chosen for text in _complaints(adapter, self._run(adapter, options))
        ]:
            raise CommandError("\n".join(complaints))

    def _run(self, adapter: adapters.Adapter, options: dict[str, Any]) -> backfill.Result:
        with tqdm(
            desc=adapter.name, unit=" rows", leave=False, disable=None if options["verbosity"] else True
        ) as bar:
            if not bar.disable and isinstance(history := backfill.history_of(adapter), QuerySet):
                bar.total = history.count()
            result = backfill.run(
                adapter,
                restart=options["restart"],
                withdraw_many=options["withdraw_many"],
                progress=lambda rows: bar.update(rows - bar.n),
            )
        if options["verbosity"]:
            resumed = f" (going on after {result.resumed_at:,})" if result.resumed_at else ""
            counts = (
                f"{n:,} {what.replace('_', ' ')}"
                for what, n in vars(result.changes).items()
                if n or what not in ("left_erased", "moved")
            )
            self.stdout.write(f"{adapter.name}: {result.rows:,} rows{resumed}; answers: {', '.join(counts)}")
            if result.changes.moved:
                self.stdout.write(
                    "The moved answers now count only in their new course. The old one keeps its set-up and "
                    "its history of changes."
                )
        return result


def _complaints(adapter: adapters.Adapter, result: backfill.Result) -> list[str]:
    if result.failures:
        return [
            f"{adapter.name}: {result.failures:,} could not be read, and the rest are loaded. "
            "No answer is withdrawn until all can be.",
            *(f"  {problem}" for problem in result.problems),
        ]
    if result.held_back:
        return [
            f"{adapter.name}: the history lacks {result.held_back:,} answers that it once gave. "
            "They still count. If they are gone for good, add --withdraw-many."
        ]
    return []
