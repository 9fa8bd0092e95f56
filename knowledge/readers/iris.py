"""Makes the addresses that people write into IRIs that compare equal."""

import re
from urllib.parse import quote, urljoin

from knowledge.triples import SCHEMA

_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
_SCHEMA_SPELLING = re.compile(r"(?:https?:)?(?://)?(?:www\.)?schema\.org(?:/+#?|$)", re.I)
_NOT_ALLOWED = re.compile(r'[\x00-\x20<>"{}|^`\\\x7f-\x9f\u2028\u2029]')
_LINE_BREAKS_AND_SURROGATES = re.compile(r"[\t\n\r\ud800-\udfff]")


def default_base(path: str) -> str:
    """Takes the knowledge folder for the root of a site, wherever it lies on this machine."""
    return "file:///" + quote(path, errors="replace")


def is_absolute(reference: str) -> bool:
    return bool(_SCHEME.match(reference))


def resolve(reference: str, base: str) -> str:
    reference = tidy(reference)
    if is_absolute(reference):
        return reference
    if reference.startswith("//") and base.startswith("file:"):
        return "https:" + reference
    try:
        return urljoin(base, reference)
    except ValueError:
        return ""


def tidy(iri: str) -> str:
    """Escapes what an IRI cannot hold, and gives Schema.org its one spelling."""
    iri = _LINE_BREAKS_AND_SURROGATES.sub("", iri.strip())
    if spelling := _SCHEMA_SPELLING.match(iri):
        iri = SCHEMA + iri[spelling.end() :]
    return _NOT_ALLOWED.sub(lambda found: quote(found[0]), iri)


def vocabulary_of(type_iri: str) -> str:
    """The IRI to which an item of this type appends its property names."""
    if "#" in type_iri:
        return type_iri[: type_iri.index("#") + 1]
    return type_iri[: type_iri.rindex("/") + 1] if "/" in type_iri else type_iri + "#"
