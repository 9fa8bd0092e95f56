"""Counts attempts per minute: in this process, or in Redis for every process together."""

import hashlib
import logging
import math
import time
from functools import cache
from typing import TYPE_CHECKING, Literal

from django.conf import settings

if TYPE_CHECKING:
    from limits import RateLimitItem
    from limits.strategies import RateLimiter

logger = logging.getLogger(__name__)

Kind = Literal["message", "sign-in", "sign-in-address"]


class TooManyRequests(Exception):
    def __init__(self, what: str, retry_after: int) -> None:
        super().__init__(f"Too many {what}. Try again in {retry_after} s.")
        self.retry_after = retry_after


def hit(kind: Kind, key: str) -> None:
    """Counts one attempt, or refuses it. May wait for Redis, so keep it off the event loop."""
    # The package itself: threads that start at its submodules find them half imported.
    import limits

    try:
        _hit(_limiter(settings.REDIS_URL), kind, key)
    except limits.errors.StorageError:
        logger.warning("Redis does not answer, so this process counts rate limits by itself.")
        _hit(_limiter(""), kind, key)


def forget_all() -> None:
    """Drops the counts that this process keeps."""
    _limiter.cache_clear()


def _hit(limiter: "RateLimiter", kind: Kind, key: str) -> None:
    from limits import RateLimitItemPerMinute

    limit: RateLimitItem = RateLimitItemPerMinute(settings.RATE_LIMITS[kind])
    # Keys hold whatever was typed as a user name, which is sometimes a password.
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()
    if not limiter.hit(limit, kind, digest):
        wait = limiter.get_window_stats(limit, kind, digest).reset_time - time.time()
        what = "messages" if kind == "message" else "attempts to sign in"
        raise TooManyRequests(what, max(1, math.ceil(wait)))


@cache
def _limiter(redis_url: str) -> "RateLimiter":
    from limits.storage import MemoryStorage, RedisStorage
    from limits.strategies import MovingWindowRateLimiter

    if not redis_url:
        return MovingWindowRateLimiter(MemoryStorage())
    return MovingWindowRateLimiter(
        RedisStorage(
            redis_url,
            key_prefix="copilot-ld",
            wrap_exceptions=True,
            socket_timeout=1,
            socket_connect_timeout=1,
        )
    )
