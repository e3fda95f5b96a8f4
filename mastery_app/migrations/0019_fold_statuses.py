"""Have stored progress folded again, for its statuses. Until a learner has been, they are folded when read.

A course that comes straight from 0.1.0 needs nothing here, because `changes.upgrade` folds all of it.
"""

from django.db import migrations

from mastery_app.migrations._data import Tables, as_named, step


def put_behind(table: Tables) -> None:
    upgrading = table("Action").filter(kind="upgrade", details__has_key="pending").values("course")
    for course in list(table("Course").exclude(pk__in=upgrading).values_list("pk", flat=True)):
        if table("Progress").filter(component__course=course).exists():
            components = table("Component").filter(course=course).values_list("pk", flat=True)
            table("Refold").create(course_id=course, components=as_named(components), notify=False)
            table("Learner").filter(course=course).update(behind=True)


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0018_live_statuses")]

    operations = [step(put_behind)]
