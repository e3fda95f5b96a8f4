"""The tables and columns of the history of changes. The next migrations fill them."""

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import mastery_app.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0002_outdated_reports"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Impact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("undoing", models.BooleanField(default=False)),
                ("gained", models.IntegerField(default=0)),
                ("lost", models.IntegerField(default=0)),
                ("kept", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="LearnerImpact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("gained", models.TextField(blank=True)),
                ("lost", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="RecordedMastery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("undoing", models.BooleanField(default=False)),
                ("mastered", models.BooleanField(default=True)),
                ("at", mastery_app.models.fields.InstantField(editable=False, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Restarted",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("has_token", models.BooleanField(default=True)),
                ("url", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Tagging",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pins", models.BooleanField(default=True)),
            ],
        ),
        migrations.AlterModelOptions(
            name="action",
            options={"verbose_name": "change", "verbose_name_plural": "history"},
        ),
        migrations.AddField(
            model_name="action",
            name="at",
            field=mastery_app.models.fields.InstantField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="action",
            name="ended_answer",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="action",
            name="ended_at",
            field=mastery_app.models.fields.InstantField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="action",
            name="keeps",
            field=models.BooleanField(default=True, verbose_name="keeps earned mastery"),
        ),
        migrations.AddField(
            model_name="action",
            name="last_answer",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="action",
            name="undo_reason",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="answerchange",
            name="was_withdrawn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="course",
            name="changed_at",
            field=mastery_app.models.fields.InstantField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="course",
            name="opened_at",
            field=mastery_app.models.fields.InstantField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AddField(
            model_name="import",
            name="action",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="record",
                to="mastery_app.action",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="named",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="progress",
            name="fell_from",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="progress",
            name="retried",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="rulerevision",
            name="after",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="rulerevision",
            name="before",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AlterField(
            model_name="action",
            name="kind",
            field=models.CharField(
                choices=[
                    ("rule", "Rule changed"),
                    ("tag", "Questions tagged"),
                    ("grant", "Mastery granted"),
                    ("revoke", "Mastery revoked"),
                    ("restart", "Component restarted"),
                    ("void", "Question voided"),
                    ("import", "File imported"),
                    ("upgrade", "Mastery kept by an upgrade"),
                ],
                max_length=20,
                verbose_name="kind",
            ),
        ),
        migrations.AlterField(
            model_name="progress",
            name="source",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["course", "kind"], name="mastery_action_kind"),
        ),
        migrations.AddField(
            model_name="impact",
            name="action",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="impacts", to="mastery_app.action"
            ),
        ),
        migrations.AddField(
            model_name="impact",
            name="course",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="impacts", to="mastery_app.course"
            ),
        ),
        migrations.AddField(
            model_name="learnerimpact",
            name="impact",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="learners", to="mastery_app.impact"
            ),
        ),
        migrations.AddField(
            model_name="learnerimpact",
            name="learner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="impacts", to="mastery_app.learner"
            ),
        ),
        migrations.AddField(
            model_name="recordedmastery",
            name="action",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="recorded", to="mastery_app.action"
            ),
        ),
        migrations.AddField(
            model_name="recordedmastery",
            name="component",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="mastery_app.component"
            ),
        ),
        migrations.AddField(
            model_name="recordedmastery",
            name="learner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="recorded_mastery",
                to="mastery_app.learner",
            ),
        ),
        migrations.AddField(
            model_name="restarted",
            name="action",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="restarted", to="mastery_app.action"
            ),
        ),
        migrations.AddField(
            model_name="restarted",
            name="learner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="restarts", to="mastery_app.learner"
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="action",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="mastery_app.action",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="job",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="mastery_app.job",
            ),
        ),
        migrations.AddField(
            model_name="tagging",
            name="action",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="taggings", to="mastery_app.action"
            ),
        ),
        migrations.AddField(
            model_name="tagging",
            name="component",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="taggings",
                to="mastery_app.component",
            ),
        ),
        migrations.AddField(
            model_name="tagging",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="taggings", to="mastery_app.item"
            ),
        ),
    ]
