from django.utils import timezone

from course_metrics.models import Event, ExternalValue
from tests.support import manual


def test_the_examples_run(make_user):
    code = "\n".join(manual.examples("docs/tracking.md"))
    exec(code, {"user": make_user(), "when": timezone.now()})
    assert (Event.objects.count(), ExternalValue.objects.get().value) == (2, 1240)
