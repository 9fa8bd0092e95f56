"""Reads an HTML page: its markup in every syntax, then the prose that is left."""

from knowledge.readers import microdata
from knowledge.readers.collector import Collector
from knowledge.readers.decoding import decode
from knowledge.readers.page import Page


def read(content: bytes, out: Collector, selector: str = "") -> None:
    page = Page(decode(content, out.warn), out, selector)
    microdata.read(page)
