import json
from pathlib import Path

import pytest

from tests.support.commands import printed


@pytest.fixture
def run_import(db, tmp_path):
    """Import a file of `cases`, a text or a list of JSON records. Returns what the command prints."""

    def run(command, content, *arguments, course="alg"):
        path = tmp_path / "log"
        if isinstance(content, list):
            path.write_text("\n".join(map(json.dumps, content)))
        elif "\n" in content:
            path.write_text(content, encoding="utf-8")
        else:
            path = Path(__file__).parent / "cases" / content
        return printed(command, path, *arguments, course=course)

    return run
