from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0016_staged_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="component",
            name="removed",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, verbose_name="removed"
            ),
        ),
        migrations.AddField(
            model_name="learner",
            name="name",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="As an imported file gave it.",
                max_length=255,
                verbose_name="name",
            ),
        ),
        migrations.AlterField(
            model_name="action",
            name="kind",
            field=models.CharField(
                choices=[
                    ("rule", "Rule changed"),
                    ("tag", "Questions tagged"),
                    ("merge", "Topics merged"),
                    ("remove", "Topics removed"),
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
    ]
