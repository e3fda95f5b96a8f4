"""Put on record who has mastery and who has not, so that no fold can change that.

A fold cannot run in a migration. `changes.upgrade` later drops the records that it would give anyway.
"""

from django.db import connections, migrations
from django.db.models import Exists, Max, OuterRef

from mastery_app.migrations._data import Tables, insert, raw, step
from mastery_app.models.fields import now_microseconds

REASON = "Mastery is now worked out from the history of changes. Where that gave a learner another result or another date, it stayed as it was."

# A grant is in the history already, and must stay undoable. No date lies after the upgrade.
RECORD = """
    INSERT INTO mastery_app_recordedmastery (action_id, undoing, learner_id, component_id, mastered, at)
    SELECT a.id, FALSE, p.learner_id, p.component_id, p.mastered AND p.source <> 'granted',
        CASE WHEN p.mastered_at > a.at THEN a.at ELSE p.mastered_at END
    FROM mastery_app_progress p
    JOIN mastery_app_component c ON c.id = p.component_id
    JOIN mastery_app_action a ON a.course_id = c.course_id AND a.kind = 'upgrade'
"""


def convert(table: Tables) -> None:
    latest = table("Action").aggregate(made=Max(raw("at")), ended=Max(raw("ended_at"))).values()
    now = max([now_microseconds(), *(at + 1 for at in latest if at)])
    table("Course").update(opened_at=now, changed_at=now)
    entry = {"kind": "upgrade", "at": now, "reason": REASON, "details": {"pending": True}}
    entry["last_answer"] = table("Answer").aggregate(last=Max("pk"))["last"] or 0
    courses = table("Course").filter(Exists(table("Progress").filter(component__course=OuterRef("pk"))))
    insert(table("Action"), ({"course_id": pk, **entry} for pk in courses.values_list("pk", flat=True)))
    with connections[courses.db].cursor() as cursor:
        cursor.execute(RECORD)


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0008_answer_times")]

    operations = [step(convert)]
