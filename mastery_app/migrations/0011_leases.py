from django.db import migrations, models

import mastery_app.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0010_remove_overrides"),
    ]

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("attempts", models.IntegerField(default=1)),
                ("renewed_at", mastery_app.models.fields.InstantField(editable=False)),
            ],
        ),
    ]
