from django.db import migrations, models

import mastery_app.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0017_removed_topics_and_names"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="progress",
            name="mastery_progress_class",
        ),
        migrations.RemoveField(
            model_name="progress",
            name="fell_from",
        ),
        migrations.AddField(
            model_name="progress",
            name="concern",
            field=models.CharField(blank=True, default="", max_length=10),
        ),
        migrations.AddField(
            model_name="progress",
            name="missed",
            field=models.SmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="progress",
            name="since_mastery",
            field=models.SmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="progress",
            name="stuck_since",
            field=mastery_app.models.fields.InstantField(editable=False, null=True),
        ),
        migrations.AddIndex(
            model_name="progress",
            index=models.Index(
                fields=["component", "mastered", "concern", "learner"], name="mastery_progress_class"
            ),
        ),
    ]
