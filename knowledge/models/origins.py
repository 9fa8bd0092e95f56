from django.db import models


class Origin(models.Model):
    """Where a knowledge file was fetched from."""

    path = models.CharField(max_length=1000, unique=True)
    # The address that was asked for. Asking for it again refreshes this file.
    url = models.TextField(db_index=True)
    # The address after redirects, against which the file's relative links resolve.
    base = models.TextField()
    # The sitemap that listed it, if one did.
    sitemap = models.TextField(blank=True)
    # The folder that it was added into, where a sitemap's later pages go too.
    folder = models.TextField(blank=True)
    fetched_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.url
