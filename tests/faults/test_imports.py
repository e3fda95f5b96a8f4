"""Limits under a memory cap, and imports that are killed."""

import gzip
import json
import signal
import zipfile

import pytest

from tests.importing import samples

HEADER = b"learner,item,score\n"
MEGABYTE = 1 << 20


@pytest.mark.standalone
def test_each_limit_refuses_under_a_memory_cap(make_site, tmp_path):
    def bomb(start, filler):
        """Half a gigabyte when unpacked."""
        return gzip.compress(start) + gzip.compress(filler * (MEGABYTE // len(filler))) * 512

    statement = samples.json_lines(samples.STATEMENTS[0]).encode()
    log = samples.json_lines(samples.check(1)).encode()
    files = {
        "first line": (bomb(b"", b"x"), "Row 1: This row is longer than the limit"),
        "line": (bomb(HEADER, b"x"), "Row 2: This row is longer than the limit"),
        "quoted lines": (bomb(HEADER, b'"a\n",'), "Row 2: This row is longer than the limit"),
        "unpacked": (bomb(HEADER, b" " * 1023 + b"\n"), "larger than the limit of 100 MB"),
        "statement": (bomb(statement + b'{"id": "', b"x"), "Row 2: This row is longer than the limit"),
        "log line": (bomb(log, b"x"), "Row 2: This row is longer than the limit"),
        "depth": (statement + b'{"a":' * 65 + b"1" + b"}" * 65, "Row 2: The JSON is nested deeper"),
        "endless depth": (bomb(log + b'{"a":' + b"[" * 500_000 + b"\n", b"\n"), "Row 2: The JSON is nested"),
        "set-up": (bomb(samples.SETUP.encode(), b" "), "larger than the limit of 20 MB"),
        "workbook": (None, "larger than the limit of 50 MB"),
    }
    with zipfile.ZipFile(tmp_path / "workbook", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 51 * MEGABYTE)
    for name, (content, _message) in files.items():
        if content:
            (tmp_path / name).write_bytes(content)
    site = make_site(TEST_MASTERY=json.dumps({"MAX_UNPACKED_MB": 100}))
    messages = site.python(f"""
        import pathlib, openpyxl
        from tests.faults.limits import cap_memory
        from django.core.management import CommandError, call_command
        from mastery_app.importers import runs
        runs.importers([])  # the cap is for the work, not for loading libraries
        cap_memory(150)
        messages = {{}}
        for path in pathlib.Path({str(tmp_path)!r}).iterdir():
            try:
                call_command("mastery_import", str(path), course="c")
            except CommandError as error:
                messages[path.name] = str(error)
        print(json.dumps(messages))
    """)
    for name, (_content, message) in files.items():
        assert message in messages[name], name


def test_a_killed_import_leaves_nothing_and_the_next_completes(make_site, tmp_path, database):
    path = tmp_path / "answers.csv"
    path.write_text(
        "learner,component,item,score\n" + "".join(f"l{n % 1000},c,q{n},1\n" for n in range(2000))
    )
    site = make_site(database, TEST_HOST="plain")
    # It dies once every answer has been written, in steps.
    killed = site.run(
        "-c",
        f"""if True:
        import django, os
        django.setup()
        from django.core.management import call_command
        from mastery_app.importers.answers import AnswerImporter
        from mastery_app.storage import steps
        real, steps.FEW_ROWS = AnswerImporter.write, 100
        def fatal(*arguments, **options):
            real(*arguments, **options)
            os.kill(os.getpid(), 9)
        AnswerImporter.write = fatal
        call_command("mastery_import", {str(path)!r}, course="c")
        """,
        check=False,
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert site.python(f"""
        from django.core.management import call_command
        tables = models.Course, models.imports.Import, models.Answer, models.Progress
        from mastery_app.importers import sweeping
        from mastery_app.nightly import runner
        assert (models.Answer.objects.count(), models.Answer.everything.count()) == (0, 2000)
        sweeping.LEASE = 0
        runner.tidy_up()
        before = [table._base_manager.count() for table in tables]
        call_command("mastery_import", {str(path)!r}, course="c", verbosity=0)
        print(json.dumps([before, [table.objects.count() for table in tables]]))
    """) == [[0, 0, 0, 0], [1, 1, 2000, 1000]]
