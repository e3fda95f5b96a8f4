from django.conf import settings
from django.db import models
from opaque_keys.edx.django.models import CourseKeyField


class CourseEnrollment(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_constraint=False)
    course_id = CourseKeyField(max_length=255)
    is_active = models.BooleanField(default=True)


class CourseAccessRole(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_constraint=False)
    course_id = CourseKeyField(max_length=255)
    role = models.CharField(max_length=64)
