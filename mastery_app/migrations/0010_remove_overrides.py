"""What the history of changes has replaced."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0009_record_mastery")]

    operations = [
        migrations.RemoveField(model_name="rulerevision", name="previous"),
        migrations.DeleteModel(name="Override"),
        migrations.DeleteModel(name="ShelvedOverride"),
        migrations.DeleteModel(name="Windfall"),
    ]
