"""Management commands, run in this process."""

import json
from io import StringIO

from django.core.management import call_command


def printed(name, *arguments, **options):
    call_command(name, *map(str, arguments), stdout=(output := StringIO()), **options)
    return output.getvalue()


def export(table, course="alg"):
    return json.loads(printed("mastery_export", table, course=course, format="json"))


def simulate_class(course, *scenarios, learners=120, options=()):
    """Each learner gives 20 answers on a component for each scenario."""
    size = ["--learners", learners, "--answers", 20]
    printed("mastery_simulate", "--course", course, *size, "--scenario", *scenarios, *options)
