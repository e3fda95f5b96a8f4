import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0024_plain_alerts")]

    # In this order, because MySQL never leaves a foreign key without an index.
    operations = [
        migrations.AddIndex(
            model_name="learnerimpact",
            index=models.Index(fields=["impact", "learner"], name="mastery_impact_learners"),
        ),
        migrations.AlterField(
            model_name="learnerimpact",
            name="impact",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="learners",
                to="mastery_app.impact",
            ),
        ),
    ]
