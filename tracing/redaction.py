"""Makes a span's text fit to keep: no keys or tokens, nothing a database refuses, not too long."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.conf import settings

REDACTED = "[redacted]"
MAX_CHARACTERS = 16_000
# A shorter value is a placeholder such as "none", and hiding it would garble ordinary words.
SHORTEST_SECRET = 8

# What the Django instrumentation records of a request's URL, headers and sender. The route
# says enough, and these can hold a key or a question.
_REQUEST_DETAILS = (
    "http.url",
    "http.target",
    "http.user_agent",
    "http.request.header.",
    "http.response.header.",
    "net.peer.",
    "client.",
    "url.full",
    "url.path",
    "url.query",
    "user_agent.",
)
_SECRET_VARIABLES = ("KEY", "KEY_ID", "SECRET", "TOKEN", "PASSWORD")
_SECRET_SETTINGS = ("SECRET_KEY", "SERVICE_SECRET", "EMBEDDING_KEY")
_SECRET_NAME = r"(?:api[_-]?key|access[_-]?key|token|secret|password|signature|authorization)"
# Each is a quick test for lower-case text, and a pattern whose first group stays.
_PATTERNS = (
    (("bearer ",), re.compile(r"(bearer )[\w.~+/=-]{16,}", re.I)),
    (("@",), re.compile(r"(://)[^\s/@:]*:[^\s/@]+(?=@)")),
    (("sk-", "cld_", "github_pat_"), re.compile(r"()\b(?:sk-|cld_|github_pat_)[\w-]{20,}")),
    (("ghp_", "gho_", "ghu_", "ghs_"), re.compile(r"()\bgh[pous]_\w{20,}")),
    (
        ("key=", "token=", "secret=", "password=", "signature="),
        re.compile(rf"({_SECRET_NAME}=)[^\s&\"'\\]+", re.I),
    ),
    (
        ('key":', 'token":', 'secret":', 'password":', 'signature":', 'authorization":'),
        re.compile(rf'({_SECRET_NAME}":\s*")(?:[^"\\]|\\.)+', re.I),
    ),
)
_SIGNS = [sign for signs, _ in _PATTERNS for sign in signs]


class Redactor:
    """Knows the secrets that this process holds, and what those of others look like."""

    def __init__(self) -> None:
        held = {os.environ[name].strip() for name in os.environ if name.endswith(_SECRET_VARIABLES)}
        held |= {getattr(settings, name) for name in _SECRET_SETTINGS}
        self._secrets = sorted((s for s in held if len(s) >= SHORTEST_SECRET), key=len)[::-1]

    def attributes(self, attributes: Mapping[str, Any] | None) -> dict[str, Any]:
        pairs = (attributes or {}).items()
        kept = {key: value for key, value in pairs if not key.startswith(_REQUEST_DETAILS)}
        if self._plainly_fit(kept.values()):
            return kept
        return {key: self._value(value) for key, value in kept.items()}

    def text(self, text: str) -> str:
        if not text or self._plainly_fit([text]):
            return text
        # The margin keeps a secret that straddles the cut recognisable.
        kept = text[: MAX_CHARACTERS + 1000]
        for secret in self._secrets:
            kept = kept.replace(secret, REDACTED)
        lower = kept.lower()
        for signs, pattern in _PATTERNS:
            if any(sign in lower for sign in signs):
                kept = pattern.sub(rf"\1{REDACTED}", kept)
        if len(text) > MAX_CHARACTERS:
            kept = f"{kept[:MAX_CHARACTERS]}… (cut from {len(text):,} characters)"
        return kept.replace("\0", "").encode(errors="replace").decode()

    def _plainly_fit(self, values: Iterable[Any]) -> bool:
        """One look at all of a span's text, which is what keeps storing it cheap."""
        texts = []
        for value in values:
            for item in value if type(value) is tuple else (value,):
                if type(item) is str:
                    texts.append(item)
                elif not (isinstance(item, int | float) and math.isfinite(item)):
                    return False
        whole = "\n".join(texts)
        if len(whole) > MAX_CHARACTERS or any(map(whole.__contains__, ("\0", *self._secrets))):
            return False
        try:
            lower = whole.encode().lower().decode("latin-1")
        except UnicodeEncodeError:
            return False
        return not any(map(lower.__contains__, _SIGNS))

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self._value(item) for item in value]
        if isinstance(value, Mapping):
            return self.attributes(value)
        # JSON has no bytes, NaN or infinity.
        if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
            return str(value)
        return value
