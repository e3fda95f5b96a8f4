from collections.abc import Callable, Iterable
from typing import Any

from django.db import migrations, models

STEP_NAMES = {
    "mastery_app.services.night.analyses.ComponentStep": "components",
    "course_metrics.services.nightly.MetricsStep": "metrics",
    "course_metrics.services.retention.RetentionStep": "retention",
}


def renaming(pairs: Iterable[tuple[str, str]]) -> Callable[[Any, Any], None]:
    def rename(apps: Any, schema_editor: Any) -> None:
        results = apps.get_model("mastery_app", "StepResult").objects.using(schema_editor.connection.alias)
        for old, new in pairs:
            results.filter(step=old).update(step=new)

    return rename


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="report",
            name="outdated",
            field=models.BooleanField(default=False, editable=False, verbose_name="outdated"),
        ),
        migrations.RunPython(
            renaming(STEP_NAMES.items()),
            renaming([(name, path) for path, name in STEP_NAMES.items()]),
        ),
    ]
