"""Bytes to text."""

from collections.abc import Callable

from django.core.exceptions import ValidationError
from turbohtml.detect import detect


def decode(content: bytes, warn: Callable[[str], None]) -> str:
    """Decodes as a browser does: by byte order mark, declaration, or else the bytes themselves."""
    found = detect(content)
    text = content.decode(found.codec or "utf-8").removeprefix("\ufeff")
    if text.count("\0") > len(text) // 100 + 1:
        raise ValidationError(
            "The file is not text, or is UTF-16 without a byte order mark. Save it as UTF-8."
        )
    if text and found.confidence < 1:
        warn(
            f"The file does not say how it is encoded, and was read as {found.encoding}. "
            "If letters look wrong, save it as UTF-8."
        )
    elif "\ufffd" in text and "\ufffd".encode() not in content:
        warn(
            f"Some letters were lost, since they are not valid {found.encoding}. Save it as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")
