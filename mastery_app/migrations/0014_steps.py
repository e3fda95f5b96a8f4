import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import mastery_app.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0013_families_and_targets"),
    ]

    operations = [
        migrations.CreateModel(
            name="Displaced",
            fields=[
                (
                    "answer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="mastery_app.answer",
                    ),
                ),
                ("key", mastery_app.models.fields.KeyField(max_length=255)),
            ],
        ),
        migrations.CreateModel(
            name="Lookout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("adapter", mastery_app.models.fields.KeyField(max_length=100, unique=True)),
                ("checked_at", mastery_app.models.fields.InstantField(editable=False)),
                ("last_row", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="backfill",
            name="noted_at",
            field=mastery_app.models.fields.InstantField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AddField(
            model_name="course",
            name="deleted",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="learner",
            name="behind",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.CreateModel(
            name="Hidden",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("origin", models.CharField(max_length=100, unique=True)),
                ("alive_at", mastery_app.models.fields.InstantField(editable=False, null=True)),
                ("kind", models.CharField(max_length=10)),
                ("format", models.CharField(max_length=40)),
                ("changes", models.JSONField(default=dict)),
                ("made_course", models.BooleanField(default=False)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="mastery_app.course"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Refold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("components", models.TextField()),
                ("earlier_rules", models.JSONField(default=dict)),
                ("notify", models.BooleanField(default=True)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="mastery_app.course"
                    ),
                ),
                (
                    "impact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="mastery_app.impact",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("gained", models.IntegerField()),
                ("lost", models.IntegerField()),
                ("kept", models.IntegerField()),
                (
                    "impact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="mastery_app.impact"
                    ),
                ),
            ],
        ),
    ]
