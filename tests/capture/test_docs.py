import re
from pathlib import Path

from django.utils import timezone

from course_metrics.models import Event, ExternalValue


def test_the_examples_run(make_user):
    page = (Path(__file__).parents[2] / "docs/tracking.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code, {"user": make_user(), "when": timezone.now()})
    assert (Event.objects.count(), ExternalValue.objects.get().value) == (2, 1240)
