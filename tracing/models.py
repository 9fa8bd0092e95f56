from django.conf import settings
from django.db import models


class Trace(models.Model):
    """One owner's spans under one trace id.

    Callers choose trace ids, so an id proves nothing: whoever sends another person's gets a
    trace of their own beside it.
    """

    # "<trace id>-<owner id>", so that spans can be written without a look-up.
    key = models.CharField(max_length=60, primary_key=True)
    trace_id = models.CharField(max_length=32, db_index=True)
    # None for the operator.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    started_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.trace_id

    @staticmethod
    def key_for(trace_id: str, owner_id: int | None) -> str:
        return f"{trace_id}-{owner_id or 0}"


class Span(models.Model):
    trace = models.ForeignKey(Trace, models.CASCADE, related_name="spans")
    span_id = models.CharField(max_length=16)
    parent_span_id = models.CharField(max_length=16, blank=True)
    name = models.TextField()
    kind = models.CharField(max_length=10)
    start_ns = models.BigIntegerField()
    end_ns = models.BigIntegerField()
    status = models.CharField(max_length=5)
    status_message = models.TextField(blank=True)
    attributes = models.JSONField()
    events = models.JSONField()

    def __str__(self) -> str:
        return self.name
