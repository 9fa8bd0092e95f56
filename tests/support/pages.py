"""Writes small microdata pages for tests."""

from html import escape

BASE = "https://corp.example/id/"


class Link(str):
    """The id of another item."""


class Nested(str):
    """Markup from `item`, to go inside another item."""


def iri(identifier):
    return BASE + identifier


def item(type_name, identifier=None, /, **properties):
    """A property's value is text, a Link, another item, or a list of those."""
    itemid = f' itemid="{iri(identifier)}"' if identifier else ""
    body = "".join(
        _property(name, value)
        for name, values in properties.items()
        for value in (values if isinstance(values, list) else [values])
    )
    return Nested(f'<div itemscope itemtype="https://schema.org/{type_name}"{itemid}>{body}</div>')


def page(*items):
    return '<!doctype html><meta charset="utf-8">\n' + "\n".join(items)


def _property(name, value):
    if isinstance(value, Link):
        return f'<link itemprop="{name}" href="{iri(value)}">'
    if isinstance(value, Nested):
        return value.replace("<div ", f'<div itemprop="{name}" ', 1)
    return f'<p itemprop="{name}">{escape(str(value))}</p>'
