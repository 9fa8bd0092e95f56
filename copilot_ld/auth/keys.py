"""Making and recognising API keys."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import AnonymousUser, User
from django.db import DatabaseError
from django.utils import timezone

from copilot_ld.models.keys import ApiKey

PREFIX_LENGTH = 14
# Noting every use would make each read a write.
LAST_USED_PRECISION = timedelta(minutes=10)


def create_key(user: User, name: str = "") -> str:
    """The new key itself, which can never be read again."""
    key = ApiKey(user=user, name=name)
    secret = fill_in(key)
    key.full_clean()
    key.save()
    return secret


def fill_in(key: ApiKey) -> str:
    secret = f"cld_{secrets.token_hex(24)}"
    key.prefix, key.digest = secret[:PREFIX_LENGTH], _digest(secret)
    return secret


def user_for_header(authorization: str) -> User | AnonymousUser | None:
    """None where the header holds no key at all, as with a proxy's own Basic authentication."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    keys = ApiKey.objects.filter(digest=_digest(secret.strip()))
    key = keys.filter(user__is_active=True).select_related("user").first()
    if key is None:
        return AnonymousUser()
    now = timezone.now()
    if key.last_used is None or now - key.last_used > LAST_USED_PRECISION:
        # Reading goes on when the disk is full.
        with suppress(DatabaseError):
            keys.update(last_used=now)
    return key.user


def _digest(secret: str) -> str:
    # Keys are long and random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
