from mastery_app.management.importing import ImportCommand
from mastery_app.models import Import


class Command(ImportCommand):
    help = "Import a clickstream. The format is recognised from the contents."
    kinds = (Import.Kind.CLICKS,)
