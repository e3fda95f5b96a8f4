"""The test site under `gunicorn --preload`, with 4 GB of address space."""

import resource
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

from django.urls import reverse

from tests.support import servers
from tests.support.site import ROOT

ADDRESS_SPACE = 4 * 2**30


class Server(NamedTuple):
    port: int
    pid: int
    session: str

    def get(self, address):
        url = f"http://127.0.0.1:{self.port}{address}"
        request = Request(url, headers={"Cookie": f"sessionid={self.session}"})
        with build_opener(ProxyHandler({})).open(request, timeout=90) as response:
            assert "login/" not in response.url
            return response.read()

    def megabytes(self):
        """What the worker holds in memory."""
        [worker] = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return int(Path(f"/proc/{worker}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


@contextmanager
def serving(environment, session):
    port = servers.free_port()
    command = ["sh", "-c", f'ulimit -v {ADDRESS_SPACE // 1024} && exec "$@"', "sh", sys.executable]
    command += ["-m", "gunicorn", "--preload", "--timeout=90", f"--bind=127.0.0.1:{port}"]
    command += ["django.core.wsgi:get_wsgi_application()"]
    with servers.running(command, lambda log: servers.listens(port), env=environment, cwd=ROOT) as process:
        yield Server(port, process.pid, session)


def reports(course, component):
    """The addresses of the pages that show a nightly report or a chart, and of the charts' library."""
    from course_metrics.views.reports.pages import PAGES

    of_course = ("course_report", "help", "grid", "content", "thresholds", "rule_details", "compare")
    return [
        *(reverse(f"course_metrics:{page.name}", args=[course]) for page in PAGES),
        *(reverse(f"mastery_app:{name}", args=[course]) for name in of_course),
        *(
            reverse(f"mastery_app:{name}", args=[course, component])
            for name in ("component", "component_thresholds")
        ),
        reverse("mastery_app:chart_library"),
    ]
