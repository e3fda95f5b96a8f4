from django.db import migrations, models

import mastery_app.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0012_lasting_taggings"),
    ]

    operations = [
        migrations.AddField(
            model_name="course",
            name="auto_update",
            field=models.BooleanField(
                default=False,
                help_text="The nightly run applies a fit that has moved enough to matter. Earned mastery is kept.",
                verbose_name="update the target’s fit automatically",
            ),
        ),
        migrations.AddField(
            model_name="course",
            name="family",
            field=mastery_app.models.fields.KeyField(
                blank=True,
                db_index=True,
                default="",
                help_text="Courses with the same family, such as sections and terms, share their evidence.",
                max_length=255,
                verbose_name="family",
            ),
        ),
    ]
