import csv
import gzip
import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import reverse

from course_metrics import api
from course_metrics.core.event_types import EventType
from course_metrics.models import Clickstream, Event, Slide, Unit
from mastery_app.models import Course, Import, Learner
from tests.tracking.commands import command, quantities

VIDEO = "https://w3id.org/xapi/video/"
START = datetime(2024, 3, 14, 9, tzinfo=UTC)

# The worked example of the methods page
TABLE = """learner,time,type,unit,slide,position
ann,2024-03-14T09:00:00Z,slide,u,a,
ann,2024-03-14T09:00:30Z,slide,u,b,
ann,2024-03-14T09:00:33Z,slide,u,c,
ann,2024-03-14T09:01:33Z,background,,,
ann,2024-03-14T09:03:20Z,pause,u,c,12.5
ann,2024-03-14T09:06:40Z,foreground,,,
ann,2024-03-14T09:23:20Z,unit_exit,u,,
ann,2024-03-14T09:25:00Z,login,,,
"""


@pytest.fixture
def load(db, tmp_path):
    def run(content, *arguments, **options):
        (path := tmp_path / "clicks").write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("course_metrics_import", path, *arguments, **options)

    return run


def undo(which=-1):
    command("course_metrics_import", "--undo", list(Import.objects.order_by("pk"))[which].pk)


def shape():
    return {unit["key"]: [slide["key"] for slide in unit["slides"]] for unit in api.get_outline(course="alg")}


def log():
    rows = Event.objects.order_by("at", "pk").values_list(
        "type", "unit__key", "slide__key", "position", "seek_to"
    )
    return [
        (EventType(kind).name.lower(), *(value for value in rest if value is not None))
        for kind, *rest in rows
    ]


def visits(*paths, start=START):
    """A table in which each learner opens slides such as "u/a", a minute apart."""
    rows = [
        f"l{n},{start + timedelta(minutes=minute)},{place.replace('/', ',')}"
        for n, path in enumerate(paths)
        for minute, place in enumerate(path.split())
    ]
    return "\n".join(["learner,time,unit,slide", *rows])


def test_a_table_gives_the_worked_examples_figures(load):
    api.set_outline(course="alg", units=[{"key": "u", "slides": list("abcd")}])
    assert "New events: 8" in load(TABLE)
    [row] = quantities()
    assert (row["time_spent"], row["completion"], row["engagement"]) == (
        693,
        0.5,
        pytest.approx(0.508398, abs=1e-6),
    )


def test_other_spellings_of_a_table_are_the_same_events(load):
    load(TABLE)
    german = (
        TABLE.replace(",", ";").replace("12.5", "12,5").replace("2024-03-14T", "14.3.2024 ").replace("Z", "")
    )
    german = "\ufeffClicks\r\n\r\n" + german.replace("learner;time", "Student;TIME").replace(
        "unit_exit", "Unit Exit"
    )
    assert "Events already there: 8" in load(
        gzip.compress(german.encode()), "--column=learner=Student", "--time-zone=UTC"
    )


def test_true_repeats_are_kept_and_a_longer_export_adds_only_what_is_new(load):
    again = TABLE.splitlines(keepends=True)[5]
    load(TABLE + again)
    version = Course.objects.get().version
    assert "Nothing new" in load(TABLE + again)
    assert Course.objects.get().version == version
    assert "New events: 1" in load(TABLE + again * 2)


def test_an_id_is_the_same_in_a_file_and_in_the_api(load):
    api.record_events(learner="ann", course="alg", events=[{"id": "e1", "type": "login"}])
    printed = load("learner,time,type,id\n" + "".join(f"ann,{START},login,{n}\n" for n in ("e1", "e2", "e2")))
    assert ("already there: 1" in printed, "another row: 1 (row 4)" in printed) == (True, True)
    assert Event.objects.count() == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pause", "paws", "Row 6, column “type”: Expected one of"),
        ("2024-03-14T09:00:30Z", "", "Row 3, column “time”"),
        ("slide,u,b", "slide,u,", "Row 3, column “slide”"),
        ("12.5", "-1", "Row 6, column “position”"),
        ("learner,", "who,", "“learner” is missing"),
    ],
)
def test_a_bad_table_names_the_place_and_leaves_nothing(load, old, new, message):
    with pytest.raises(CommandError, match=message):
        load(TABLE.replace(old, new))
    assert not Course.objects.exists()


def test_a_dry_run_says_the_same_and_stores_nothing(load):
    dry = load(TABLE, "--dry-run")
    assert not Course.objects.exists()
    assert dry.splitlines()[:-1] == load(TABLE).splitlines()[:-1]


def test_the_outline_follows_learners_even_in_a_log_that_starts_midway(load):
    load(visits("z/y z/x m/k", *["m/k a/c"] * 3, "a/c a/b z/y", *["a/c"] * 9, "z/y m/k"))
    assert list(shape().items()) == [("z", ["y", "x"]), ("m", ["k"]), ("a", ["c", "b"])]


def test_units_that_no_learner_links_are_not_interleaved(load):
    load(visits("a/1 c/2 e/3", "b/4 d/5 f/6"))
    assert "".join(shape()) == "acebdf"


def test_a_derived_outline_grows_until_someone_sets_it(load):
    load(visits("u/a"))
    load(visits("u/a u/b v/c /loose"))
    assert list(shape().items()) == [("u", ["a", "b"]), ("v", ["c"]), ("loose", ["loose"])]
    api.set_outline(course="alg", units=[{"key": "u", "slides": ["a"]}])
    assert "Not in the outline: d." in load(visits("u/a u/d"))
    for which in range(3):
        undo(which)
    assert (shape(), Event.objects.count()) == ({"u": ["a"]}, 0)


def test_many_slides_without_a_unit_share_one(load):
    load(visits(" ".join(f"/s{n}" for n in range(600))))
    assert list(shape().values()) == [[f"s{n}" for n in range(600)]]


def test_undo_takes_back_only_what_the_import_added(load):
    load(visits("u/a u/b"))
    before = quantities()
    load(visits("u/a u/b v/c", "u/d"))
    assert quantities() != before
    undo()
    assert (shape(), Learner.objects.count(), quantities()) == ({"u": ["a", "b"]}, 1, before)
    undo(0)
    assert [model.objects.count() for model in (Event, Slide, Unit, Clickstream, Learner)] == [0] * 5


def test_folded_events_are_neither_imported_again_nor_undone(load, settings):
    settings.MASTERY = {"EVENT_RETENTION_DAYS": 1}
    load(TABLE)
    before = quantities()
    assert "folded into totals: 8" in load(TABLE)
    with pytest.raises(CommandError, match="cannot be undone"):
        undo()
    assert quantities() == before


def statement(number, verb, activity="http://x/video", *, course="c1", parent=None, **result):
    parents = [{"id": course, "definition": {"type": "http://adlnet.gov/expapi/activities/course"}}]
    parents += [{"id": parent, "definition": {"name": {"en": "Week 1"}}}] if parent else []
    return {
        "id": f"id{number}",
        "actor": {"mbox": "mailto:Ann@example.org"},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"},
        "object": {"id": activity, "definition": {"type": VIDEO + "activity-type/" + activity[9:]}},
        "timestamp": (START + timedelta(seconds=10 * number)).isoformat(),
        "context": {"contextActivities": {"parent": parents}},
        "result": {"extensions": {f"{VIDEO}extensions/{k.replace('_', '-')}": v for k, v in result.items()}},
    }


STATEMENTS = [
    statement(3, "seeked", time_from=5, time_to=50, length=90),
    statement(1, "experienced", "http://x/page", parent="http://x/week1"),
    statement(2, "played", time="0.5"),
    statement(4, "paused"),
    statement(5, "voided", "ID4"),
    statement(6, "terminated"),
    statement(7, "answered"),
    statement(8, "completed", "http://x/course"),
    statement(9, "played", course="c2"),
]


def test_xapi_statements(load, make_user):
    user = make_user(email="ann@example.org")
    printed = load(json.dumps(STATEMENTS), "--source-course=c1", "--match=email")
    assert log() == [
        ("slide", "http://x/week1", "http://x/page"),
        ("play", "http://x/video", 0.5),
        ("seek", "http://x/video", 5, 50),
        ("background", "http://x/video"),
    ]
    assert all(
        f"{reason}: {n}" in printed for reason, n in [("another course", 1), ("a video", 2), ("statement", 1)]
    )
    week, video = api.get_outline(course="alg")
    assert (week["title"], video["slides"][0]["kind"], video["slides"][0]["expected_seconds"]) == (
        "Week 1",
        "video",
        90,
    )
    assert Learner.objects.get().user == user


def edx(second, kind, payload, source="browser", user="ann"):
    return {
        "username": user,
        "ip": "192.0.2.7",
        "event_type": kind,
        "event_source": source,
        "time": (START + timedelta(seconds=second)).isoformat(),
        "page": "https://lms.example/courses/a/b/c/courseware/week/intro/" if source == "browser" else None,
        "event": json.dumps(payload),
        "context": {"course_id": "a/b/c"},
    }


TRACKED = [
    edx(0, "/courses/a/b/c/courseware/week/intro/", {}, "server"),
    edx(10, "seq_next", {"old": 1, "new": 2}),
    edx(20, "play_video", {"id": "i4x-a-b-video-v1", "currentTime": 0}),
    edx(
        30,
        "edx.video.position.changed",
        {"module_id": "i4x://a/b/video/v1", "old_time": 3, "new_time": 9},
        "mobile",
    ),
    edx(40, "edx.ui.lms.sequence.next_selected", {"current_tab": 2, "tab_count": 2}),
    edx(50, "page_close", ""),
    edx(60, "/courses/a/b/c/courseware/week/intro/", {}, "server"),
    edx(70, "/courses/a/b/c/courseware/week/intro/", {}, "server", user=""),
    edx(80, "/dashboard", {}, "server"),
]


def lines(records):
    return "\n".join(map(json.dumps, records))


def test_an_open_edx_log(load):
    load(lines(TRACKED))
    assert log() == [
        ("slide", "intro", "intro/1"),
        ("slide", "intro", "intro/2"),
        ("play", "intro", "v1", 0),
        ("seek", "v1", 3, 9),
        ("background", "intro"),
        ("slide", "intro", "intro/2"),
    ]
    assert shape() == {"intro": ["intro/1", "intro/2", "v1"]}
    assert "Nothing new" in load(lines(TRACKED[5:]))


ODD = [
    None,
    "",
    " ",
    0,
    -1,
    1e308,
    float("nan"),
    True,
    [],
    {},
    [[]],
    {"id": 5},
    "\0",
    "\ud800",
    "x" * 300,
    "/",
    "=1",
]


def damaged(value, chance):
    if chance.random() < 0.04:
        return chance.choice(ODD)
    if isinstance(value, dict):
        return {name: damaged(inner, chance) for name, inner in value.items() if chance.random() > 0.02}
    if isinstance(value, str) and value.startswith("{"):
        return json.dumps(damaged(json.loads(value), chance))
    return [damaged(inner, chance) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("kind", ["xapi", "openedx", "table"])
def test_a_damaged_file_gives_a_clear_error_or_counts_that_add_up(load, kind):
    outcomes = Counter()
    for seed in range(50):
        chance = random.Random(seed)
        if kind == "table":
            rows = ([str(damaged(cell, chance)) for cell in row] for row in csv.reader(StringIO(TABLE)))
            text = "\n".join(map(",".join, rows))
        else:
            text = lines(damaged(record, chance) for record in (STATEMENTS if kind == "xapi" else TRACKED))
        events = Event.objects.filter(learner__course__key=f"c{seed}")
        try:
            printed = load(text.encode(errors="replace"), course=f"c{seed}")
        except CommandError:
            outcomes["refused"] += 1
            assert not Course.objects.filter(key=f"c{seed}").exists()
        else:
            outcomes["read"] += 1
            assert f"New events: {events.count()}\n" in printed
    assert min(outcomes["refused"], outcomes["read"]) >= 3


@pytest.mark.django_db(transaction=True)
def test_an_upload_is_checked_imported_and_undone(admin_client):
    file = SimpleUploadedFile("clicks.csv", TABLE.encode())
    form = {"file": file, "kind": "clicks", "new_course": "alg"}
    page = admin_client.post(reverse("admin:mastery_app_import_add"), form).url
    assert "New events" in admin_client.get(page).text
    counts = [Event.objects.count()]
    for step in ("import", "undo"):
        admin_client.post(page, {"step": step})
        counts.append(Event.objects.count())
    assert counts == [0, 8, 0]
