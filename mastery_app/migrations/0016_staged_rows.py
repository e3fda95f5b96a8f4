from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0015_groups_and_archive"),
    ]

    operations = [
        migrations.AddField(
            model_name="component",
            name="staged",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="item",
            name="staged",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="learner",
            name="staged",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
    ]
