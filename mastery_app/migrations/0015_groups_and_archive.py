import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mastery_app", "0014_steps"),
    ]

    operations = [
        migrations.AddField(
            model_name="component",
            name="parent",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="children",
                to="mastery_app.component",
                verbose_name="group",
            ),
        ),
        migrations.AddField(
            model_name="component",
            name="position",
            field=models.IntegerField(db_default=0, default=0, verbose_name="position"),
        ),
        migrations.AddField(
            model_name="course",
            name="archived",
            field=models.BooleanField(db_default=False, default=False, verbose_name="archived"),
        ),
    ]
