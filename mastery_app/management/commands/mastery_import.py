from argparse import ArgumentParser

from mastery_app.importers.options import CHOICES
from mastery_app.management.importing import ImportCommand
from mastery_app.models import Import


class Command(ImportCommand):
    help = "Import answers, components or a course's set-up. The format is recognised from the contents."
    kinds = (Import.Kind.ANSWERS, Import.Kind.SETUP)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--skill-model", metavar="NAME", help="Which KC model of a DataShop export to use.")
        add("--component", metavar="KEY", help="For the answers that name none.")
        add("--max-score", type=float, metavar="POINTS", help="What a fully right answer scores.")
        add(
            "--questions", action="append", metavar="COLUMN", help="Of a sheet: one, or a range as in Q1..Q9."
        )
        add("--points", action="append", metavar="COLUMN=POINTS", help="What one question is worth.")
        add("--quiz", metavar="NAME", help="Tells its questions from those of other quizzes.")
        add("--overlap", choices=CHOICES["overlap"], help="What rows are that resemble an earlier file's.")
        add("--lists", choices=CHOICES["lists"], help="What separates the components in one cell.")
