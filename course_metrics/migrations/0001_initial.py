import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import mastery_app.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("mastery_app", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Clickstream",
            fields=[
                (
                    "learner",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="clickstream",
                        serialize=False,
                        to="mastery_app.learner",
                    ),
                ),
                ("version", models.BigIntegerField(default=0)),
                ("minute", models.BigIntegerField(default=0)),
                ("load", models.IntegerField(default=0)),
                ("clock_error", models.BigIntegerField(null=True)),
                ("at_rest", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="ExternalQuantity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    mastery_app.models.fields.KeyField(
                        help_text="How your site refers to it.", max_length=255, verbose_name="key"
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=255, verbose_name="label")),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("behavioural", "Behavioural"),
                            ("performance", "Performance"),
                            ("navigation", "Navigation"),
                        ],
                        default="performance",
                        max_length=20,
                        verbose_name="category",
                    ),
                ),
                (
                    "maximum",
                    models.FloatField(
                        blank=True,
                        help_text="The value that counts as full marks. Empty means the largest that anyone has.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1e-06)],
                        verbose_name="maximum",
                    ),
                ),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="external_quantities",
                        to="mastery_app.course",
                        verbose_name="course",
                    ),
                ),
            ],
            options={
                "verbose_name": "external quantity",
                "verbose_name_plural": "external quantities",
            },
        ),
        migrations.CreateModel(
            name="ExternalValue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.FloatField(verbose_name="value")),
                ("at", mastery_app.models.fields.InstantField(editable=False, verbose_name="time")),
                (
                    "learner",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="external_values",
                        to="mastery_app.learner",
                    ),
                ),
                (
                    "quantity",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="course_metrics.externalquantity",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FoldedEvents",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("until", mastery_app.models.fields.InstantField(editable=False)),
                ("stays", models.JSONField()),
                ("carried", models.JSONField()),
                (
                    "learner",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="folded_events",
                        to="mastery_app.learner",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LearnerMeasurements",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("learners", models.BinaryField()),
                ("units", models.BinaryField()),
                ("reading", models.BinaryField()),
                ("visits", models.BinaryField()),
                ("recommended", models.BinaryField()),
                (
                    "learner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="measurements",
                        to="mastery_app.learner",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="mastery_app.stepresult",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NightlyScore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("learners", models.IntegerField()),
                ("score", models.FloatField()),
                ("low", models.FloatField()),
                ("high", models.FloatField()),
                ("efficacy", models.FloatField()),
                ("consistency", models.FloatField()),
                ("basis", models.JSONField()),
                (
                    "course",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="nightly_scores",
                        to="mastery_app.course",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScoreChoices",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("weights", models.JSONField(default=dict)),
                ("balance", models.FloatField(null=True)),
                ("skipped_units", models.JSONField(default=list)),
                (
                    "course",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="score_choices",
                        to="mastery_app.course",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    mastery_app.models.fields.KeyField(
                        help_text="How your site refers to it.", max_length=255, verbose_name="key"
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=255, verbose_name="title")),
                (
                    "position",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave it empty to take this out of the outline.",
                        null=True,
                        verbose_name="position",
                    ),
                ),
                (
                    "placement_grade",
                    models.FloatField(
                        blank=True,
                        help_text="From this grade (0 to 1) on the diagnostic quiz, a learner starts at this unit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="placement grade",
                    ),
                ),
                ("derived", models.BooleanField(default=False, editable=False)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="units",
                        to="mastery_app.course",
                        verbose_name="course",
                    ),
                ),
            ],
            options={
                "verbose_name": "unit",
                "verbose_name_plural": "units",
            },
        ),
        migrations.CreateModel(
            name="Slide",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    mastery_app.models.fields.KeyField(
                        help_text="How your site refers to it.", max_length=255, verbose_name="key"
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=255, verbose_name="title")),
                (
                    "position",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave it empty to take this out of the outline.",
                        null=True,
                        verbose_name="position",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("text", "Text"), ("video", "Video")],
                        default="text",
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                (
                    "expected_seconds",
                    models.FloatField(
                        blank=True,
                        help_text="How long it should take. Empty means 60.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(86400.0),
                        ],
                        verbose_name="expected seconds",
                    ),
                ),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slides",
                        to="mastery_app.course",
                        verbose_name="course",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slides",
                        to="course_metrics.unit",
                        verbose_name="unit",
                    ),
                ),
            ],
            options={
                "verbose_name": "slide",
                "verbose_name_plural": "slides",
            },
        ),
        migrations.CreateModel(
            name="Recommendation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", mastery_app.models.fields.InstantField(editable=False, verbose_name="time")),
                (
                    "learner",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recommendations",
                        to="mastery_app.learner",
                    ),
                ),
                (
                    "after",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="course_metrics.unit",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="course_metrics.unit",
                    ),
                ),
            ],
            options={
                "verbose_name": "recommendation",
                "verbose_name_plural": "recommendations",
            },
        ),
        migrations.CreateModel(
            name="QuizItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="quiz_item",
                        to="mastery_app.item",
                        verbose_name="item",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="quiz_items",
                        to="course_metrics.unit",
                        verbose_name="unit",
                    ),
                ),
            ],
            options={
                "verbose_name": "quiz item",
                "verbose_name_plural": "quiz items",
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("at", mastery_app.models.fields.InstantField(editable=False, verbose_name="time")),
                (
                    "type",
                    models.SmallIntegerField(
                        choices=[
                            (1, "slide"),
                            (2, "play"),
                            (3, "pause"),
                            (4, "seek"),
                            (5, "replay"),
                            (6, "heartbeat"),
                            (7, "unit_enter"),
                            (8, "unit_exit"),
                            (9, "login"),
                            (10, "logout"),
                            (11, "foreground"),
                            (12, "background"),
                        ],
                        verbose_name="type",
                    ),
                ),
                ("tab", models.BigIntegerField(default=0)),
                ("position", models.FloatField(null=True)),
                ("seek_to", models.FloatField(null=True)),
                ("origin", models.CharField(blank=True, max_length=100, verbose_name="origin")),
                (
                    "learner",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="mastery_app.learner",
                    ),
                ),
                (
                    "slide",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="course_metrics.slide",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="course_metrics.unit",
                    ),
                ),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
            },
        ),
        migrations.CreateModel(
            name="AdaptivePath",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "basis",
                    models.CharField(
                        choices=[
                            ("grade", "The grade on the unit's quiz"),
                            ("mastery", "The share of the unit's components that are mastered"),
                        ],
                        default="grade",
                        max_length=10,
                        verbose_name="advance by",
                    ),
                ),
                (
                    "pass_mark",
                    models.FloatField(
                        default=0.6,
                        help_text="From 0 to 1. Below it, a learner repeats.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="pass mark",
                    ),
                ),
                (
                    "max_repeats",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="After this many repeats of a unit, a learner goes on regardless. Empty means no limit.",
                        null=True,
                        verbose_name="most repeats",
                    ),
                ),
                (
                    "course",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="adaptive_path",
                        to="mastery_app.course",
                        verbose_name="course",
                    ),
                ),
                (
                    "diagnostic",
                    models.ForeignKey(
                        blank=True,
                        help_text="Its quiz decides where each learner starts.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="course_metrics.unit",
                        verbose_name="diagnostic unit",
                    ),
                ),
            ],
            options={
                "verbose_name": "adaptive path",
                "verbose_name_plural": "adaptive paths",
            },
        ),
        migrations.AddConstraint(
            model_name="externalquantity",
            constraint=models.UniqueConstraint(fields=("course", "key"), name="course_metrics_quantity_key"),
        ),
        migrations.AddConstraint(
            model_name="externalvalue",
            constraint=models.UniqueConstraint(fields=("learner", "quantity"), name="course_metrics_value"),
        ),
        migrations.AddConstraint(
            model_name="nightlyscore",
            constraint=models.UniqueConstraint(fields=("course", "day"), name="course_metrics_score_day"),
        ),
        migrations.AddConstraint(
            model_name="unit",
            constraint=models.UniqueConstraint(fields=("course", "key"), name="course_metrics_unit_key"),
        ),
        migrations.AddConstraint(
            model_name="slide",
            constraint=models.UniqueConstraint(fields=("course", "key"), name="course_metrics_slide_key"),
        ),
        migrations.AddConstraint(
            model_name="recommendation",
            constraint=models.UniqueConstraint(
                fields=("learner", "at", "unit"), name="course_metrics_advice_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("learner", "key"), name="course_metrics_event_key"),
        ),
    ]
