"""What is done to a course now and then: exports, verifying, instructors' actions, tagging and privacy."""

from functools import partial
from io import StringIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import call_command
from django.urls import reverse

from benchmarks import courses
from benchmarks.harness import Bench, Work, seconds
from benchmarks.yardsticks import reading_answers, signed_in, user_list, visit
from mastery_app import api
from mastery_app.changes import removal
from mastery_app.models import Course

COURSE = "c"


def _command(*arguments: object) -> None:
    call_command(*map(str, arguments), course=COURSE, stdout=StringIO(), skip_checks=True)


def _on_everything(bench: Bench) -> None:
    name, reading = reading_answers()
    plain, grid = seconds(reading), reverse("mastery_app:grid_download", args=[COURSE, "csv"])
    with TemporaryDirectory() as folder:
        works: dict[str, Work] = {
            "mastery_verify": partial(_command, "mastery_verify"),
            **{
                f"mastery_export {file}": partial(
                    _command, "mastery_export", Path(file).stem, "-o", Path(folder, file)
                )
                for file in (
                    "progress.csv",
                    "progress.json",
                    "progress.xlsx",
                    "effort-score.csv",
                    "items.csv",
                )
            },
            "mastery_export_setup": partial(_command, "mastery_export_setup"),
            "downloading the grid": visit(signed_in(), grid),
        }
        for what, work in works.items():
            bench.ratio(what, seconds(work), name, plain)


def _on_a_component(bench: Bench) -> None:
    yardstick, numbers = reading_answers(item__tags__component__key="component0"), count()
    how = {"course": COURSE, "reason": "-"}

    def undone(action: int) -> None:
        api.undo_action(course=COURSE, action=action)

    for what, work in {
        "void_item, and undoing it": lambda: undone(api.void_item(item="item0", keep_earned=True, **how)),
        "restart_class, and undoing it": lambda: undone(api.restart_class(component="component0", **how)),
        "set_item, with another component": lambda: api.set_item(
            course=COURSE, item="item1", components=["component0", f"new{next(numbers)}"]
        ),
        "set_rule": lambda: api.set_rule(
            course=COURSE, component="component0", criterion="ncc", threshold=next(numbers) % 5 + 3
        ),
    }.items():
        bench.compare(what, work, *yardstick, rounds=3)


def _on_a_learner(bench: Bench) -> None:
    yardstick, client, others = user_list(), signed_in(), count(1)
    who = {"course": COURSE, "learner": "learner0"}

    def rest(name: str, query: str = "", **keys: str) -> str:
        return reverse(f"mastery_app:v1:{name}", kwargs={"course": COURSE, **keys}) + query

    for what, work in {
        "get_course_progress": lambda: api.get_course_progress(**who),
        "next_up": lambda: api.next_up(limit=3, **who),
        "restart_component, and undoing it": lambda: api.undo_action(
            course=COURSE, action=api.restart_component(component="component0", reason="-", **who)
        ),
        "export_learner": lambda: api.export_learner(**who),
        "erase_learner": lambda: api.erase_learner(course=COURSE, learner=f"learner{next(others)}"),
        "REST, progress": visit(client, rest("progress", "?learner=learner0")),
        "REST, components": visit(client, rest("components")),
        "REST, 1,000 items": visit(client, rest("items")),
        "REST, the first 1,000 rows of progress": visit(client, rest("table", table="progress")),
        "REST, 1,000 later rows": visit(
            client, rest("table", f"?offset={bench.size(1000, 90_000)}", table="progress")
        ),
    }.items():
        bench.compare(what, work, *yardstick, rounds=3)


def run(bench: Bench) -> None:
    sizes = bench.size(20_000, 1_000_000), bench.size(200, 5_000), bench.size(20, 200)
    courses.store(COURSE, courses.simulate(*sizes))
    _command("mastery_nightly")
    _on_everything(bench)
    _on_a_component(bench)
    _on_a_learner(bench)
    name, reading = reading_answers()
    plain = seconds(reading)
    bench.ratio("deleting the course", seconds(lambda: removal.delete(Course.objects.all())), name, plain)
