"""Take the manual's pictures again, from a fresh demo in Chromium: `make pictures`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

from tests.support import servers
from tests.support.site import ROOT

IMAGES = ROOT / "docs" / "images"
MANAGE = [sys.executable, str(ROOT / "manage.py")]
WINDOW = {"width": 1200, "height": 900}
MARGIN = 12
FRACTIONS, GEOMETRY = "/mastery/courses/fractions/", "/mastery/courses/geometry-now/"


@contextmanager
def demo() -> Iterator[str]:
    """Yields its address. The database is thrown away, so your own demo stays as it is."""
    with TemporaryDirectory() as folder:
        environment = os.environ | {
            "DEMO_DATABASE": f"{folder}/demo.sqlite3",
            "DJANGO_SETTINGS_MODULE": "demo.settings",
        }
        subprocess.run([*MANAGE, "demo_setup"], env=environment, check=True, stdout=subprocess.DEVNULL)
        port = servers.free_port()
        serve = [*MANAGE, "runserver", "--noreload", f"127.0.0.1:{port}"]
        with servers.running(serve, lambda _output: servers.listens(port), env=environment):
            yield f"http://127.0.0.1:{port}"


def enter(page: Page, account: str) -> None:
    page.context.clear_cookies()
    page.goto("/")
    with page.expect_navigation():
        page.get_by_role("button", name=f"Enter as {account}").click()


def take(page: Page, name: str, selector: str = ".mastery", *, down_to: str = "") -> None:
    """Of the first such element, down to the end of another. A page that lacks either stops the command."""
    expect(page.locator(".mastery-chart__plot:not([style])")).to_have_count(0)  # every chart is drawn
    box, last = (page.locator(each).first.bounding_box() for each in (selector, down_to or selector))
    scrolled = page.evaluate("scrollY")
    clip = {
        "x": box["x"] - MARGIN,
        "y": box["y"] + scrolled - MARGIN,
        "width": box["width"] + 2 * MARGIN,
        "height": last["y"] + last["height"] - box["y"] + MARGIN,
    }
    page.screenshot(path=IMAGES / f"{name}.png", clip=clip, full_page=True, animations="disabled")
    sys.stdout.write(f"{name}.png\n")


def of_learner(page: Page) -> None:
    enter(page, "learner")
    page.goto("/topics/simplifying/")
    take(page, "learner", "main > *", down_to="main")


def of_instructor(page: Page) -> None:
    enter(page, "instructor")
    page.goto(GEOMETRY)
    take(page, "instructors-home", down_to="#mastery-class")

    page.goto(f"{FRACTIONS}help/?cohort=Morning")
    take(page, "instructors-help", down_to=".mastery-lesson tbody tr:nth-child(6)")
    page.locator(".mastery-lesson tbody a").first.click()
    page.wait_for_load_state()
    take(page, "instructors-why", ".mastery-card", down_to=".mastery-answers li:nth-child(4)")

    page.goto(f"{GEOMETRY}learners/")
    page.locator("tbody .mastery-mark--stuck").first.focus()
    expect(page.locator(".mastery-tip")).to_be_visible()
    take(page, "instructors-grid", ".mastery-card", down_to=".mastery-key")

    page.goto(f"{FRACTIONS}components/decimals/")
    take(page, "instructors-component", "#mastery-curve", down_to="#mastery-questions tbody tr:nth-child(4)")
    page.goto(f"{GEOMETRY}thresholds/")
    take(page, "report", down_to="#topics tbody tr:nth-child(2)")
    page.goto(f"{FRACTIONS}thresholds/multiplying/")
    take(page, "effort-score", ".mastery-chart")

    page.goto("/metrics/courses/chess/")
    take(page, "course-metrics", down_to=".mastery-card + .mastery-card")


def main() -> None:
    with demo() as address, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=servers.chromium()).new_page(
            base_url=address, viewport=WINDOW
        )
        of_learner(page)
        of_instructor(page)


if __name__ == "__main__":
    main()
