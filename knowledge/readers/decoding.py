"""Bytes to text."""

from collections.abc import Callable

from django.core.exceptions import ValidationError
from turbohtml.detect import Detection, EncodingMatch, detect

# Favours Windows-1252, the commonest old encoding. Without it, "£5" is read as "Ł5".
_LEAN_WESTERN = Detection(tld="uk")


def decode(content: bytes, warn: Callable[[str], None]) -> str:
    """Decodes as a browser does: by byte order mark, declaration, or else the bytes themselves."""
    found = detect(content, _LEAN_WESTERN)
    text = content.decode(found.codec or "utf-8").removeprefix("\ufeff")
    if text.count("\0") > len(text) // 100 + 1:
        raise ValidationError(
            "The file is not text, or is UTF-16 without a byte order mark. Save it as UTF-8."
        )
    if _is_guess(content, found):
        warn(
            f"The file does not say how it is encoded, and was read as {found.encoding}. "
            "If letters look wrong, save it as UTF-8."
        )
    elif "\ufffd" in text and "\ufffd".encode() not in content:
        warn(
            f"Some letters were lost, since they are not valid {found.encoding}. Save it as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_utf8(text: str) -> bytes:
    """With a byte order mark only where the text declares another encoding, to overrule that."""
    content = text.encode()
    return content if decode(content, lambda warning: None) == text else text.encode("utf-8-sig")


def relabel(content: bytes, charset: str) -> bytes:
    """Keeps the encoding that an HTTP header named, which a saved file would otherwise lose."""
    try:
        text = content.decode(f"whatwg-{charset}")
    except (LookupError, ValueError):
        return content
    found = detect(content, _LEAN_WESTERN)
    is_plain = not _is_guess(content, found) and text == content.decode(found.codec or "utf-8")
    return content if found.bom or is_plain else text.encode("utf-8-sig")


def _is_guess(content: bytes, found: EncodingMatch) -> bool:
    # The detector's confidence does not tell: a guess with no rival, even a wrong one, scores 1.
    if content.isascii() or found.bom or found.encoding == "UTF-8":
        return False
    # Imported here, since every command loads this module through the admin.
    from bs4.dammit import EncodingDetector

    head = content[:1024]  # As far as the detector looks for a declaration.
    return not EncodingDetector.find_declared_encoding(head, is_html=True)
