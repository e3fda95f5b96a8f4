"""Pending calls and jobs named their handlers by dotted paths."""

from typing import Any

from django.db import migrations

NAMES = {
    "PendingCall": {
        "mastery_app.services.answers.recording.apply_pending": "answer",
        "mastery_app.services.answers.withdrawals.apply_pending": "withdrawal",
        "mastery_app.services.answers.hook_calls.try_again": "adapter",
        "mastery_app.services.courses.setup.enrol_pending": "enrol",
        "course_metrics.services.adaptive.resume": "course_metrics.unit_quiz",
        "course_metrics.services.clicks.resume": "course_metrics.clicks",
        "course_metrics.services.external.resume": "course_metrics.measurement",
        "course_metrics.services.recommendations.resume": "course_metrics.recommendation",
    },
    "Job": {
        "mastery_app.services.rules.rule_jobs.run_apply": "apply_rules",
        "mastery_app.services.rules.rule_jobs.run_revert": "undo",
        "mastery_app.services.night.nightly.run_job": "nightly",
        "mastery_app.importers.uploads.carry_out": "upload",
    },
}


def rename(apps: Any, schema_editor: Any) -> None:
    for model, names in NAMES.items():
        rows = apps.get_model("mastery_app", model).objects.using(schema_editor.connection.alias)
        for path, name in names.items():
            rows.filter(handler=path).update(handler=name)


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0003_history_of_changes")]

    operations = [migrations.RunPython(rename, migrations.RunPython.noop)]
