from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mastery_app", "0023_grading_changes")]

    operations = [
        # The defaults let a database that has alerts be migrated backwards.
        migrations.AlterField("alert", "attempts", models.IntegerField(default=0)),
        migrations.AlterField("alert", "correct", models.IntegerField(default=0)),
        migrations.AlterField("alert", "reason", models.CharField(max_length=20, default="wheel_spinning")),
        migrations.RemoveField("alert", "attempts"),
        migrations.RemoveField("alert", "correct"),
        migrations.RemoveField("alert", "reason"),
    ]
