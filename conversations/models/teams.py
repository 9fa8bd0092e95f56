from django.conf import settings
from django.db import models


class TeamsIdentity(models.Model):
    """Someone in Teams. They get answers once an administrator says which user they are."""

    object_id = models.UUIDField("Entra object ID", unique=True)
    name = models.CharField("name in Teams", max_length=200, blank=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        help_text="They read the knowledge as this user. With none, they get no answers.",
    )

    class Meta:
        ordering = ["name", "object_id"]
        verbose_name = "Teams identity"
        verbose_name_plural = "Teams identities"

    def __str__(self) -> str:
        return self.name or str(self.object_id)


class TeamsThread(models.Model):
    """The conversation that a chat, or a thread in a channel, goes on in."""

    teams_id = models.CharField(max_length=500, unique=True)
    conversation = models.OneToOneField("conversations.Conversation", models.CASCADE)

    def __str__(self) -> str:
        return self.teams_id
