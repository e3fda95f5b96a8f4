"""Commands on the course of these tests."""

from tests.support import commands


def command(name, *arguments, course="alg"):
    return commands.printed(name, *arguments, "--course", course)


def quantities():
    command("mastery_nightly")
    return commands.export("quantities")
