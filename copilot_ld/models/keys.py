from django.conf import settings
from django.db import models


class ApiKey(models.Model):
    """Only a hash is kept, so a copy of the database gives nobody a key."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField("starts with", max_length=16, unique=True, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True, editable=False)

    # Set on a key that was just made, to show it once.
    secret = ""

    class Meta:
        verbose_name = "API key"
        ordering = ["-created", "-pk"]

    def __str__(self) -> str:
        return f"{self.prefix}…"
