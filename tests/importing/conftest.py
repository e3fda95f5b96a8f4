from itertools import count
from textwrap import dedent

import pytest

from tests.support.commands import printed


@pytest.fixture
def command(db):
    def run(*arguments, course="alg"):
        return printed("mastery_import", *arguments, course=course)

    return run


@pytest.fixture
def load(command, tmp_path):
    """Import a text or bytes as a file. Returns what the command prints."""
    numbers = count()

    def run(content, *arguments, name=None, **options):
        path = tmp_path / (name or f"file{next(numbers)}")
        path.write_bytes(dedent(content).lstrip("\n").encode() if isinstance(content, str) else content)
        return command(path, *arguments, **options)

    return run
