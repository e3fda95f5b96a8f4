from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0022_topic_restarted"),
    ]

    operations = [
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
                    ("restart", "Topic restarted"),
                    ("void", "Question voided"),
                    ("grading", "Grading changed"),
                    ("import", "File imported"),
                    ("upgrade", "Mastery kept by an upgrade"),
                ],
                max_length=20,
                verbose_name="kind",
            ),
        ),
    ]
