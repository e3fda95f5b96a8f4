"""How a server signs in to the REST API."""

import hashlib
import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone


class Token(models.Model):
    """Only its digest is stored, so a copy of the database lets nobody in."""

    PREFIX = "mastery_"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    @staticmethod
    def digest_of(secret: bytes) -> str:
        return hashlib.sha256(secret).hexdigest()

    @classmethod
    def issue(cls, user: Any) -> str:
        secret = cls.PREFIX + secrets.token_urlsafe(32)
        cls.objects.create(user=user, digest=cls.digest_of(secret.encode()))
        return secret
