from django.conf import settings
from django.db import models
from opaque_keys.edx.django.models import CourseKeyField


class CourseUserGroup(models.Model):
    name = models.CharField(max_length=255)
    users = models.ManyToManyField(settings.AUTH_USER_MODEL, db_constraint=False)
    course_id = CourseKeyField(max_length=255)
    group_type = models.CharField(max_length=20)
