"""Keeps the knowledge's text from being read as Markdown, or as a citation."""

import re

SPECIAL = re.compile(r"[\\`*\[\]<~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|\A[#>+|-]|(?<=\A\d)[.)](?= )")


def literal(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def bold(text: str) -> str:
    return f"**{literal(text)}**"
