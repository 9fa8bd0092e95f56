"""Reads Turtle, and so N-Triples, which is a subset of it."""

from typing import Any

from django.core.exceptions import ValidationError
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser

from knowledge.readers import limits
from knowledge.readers.collector import Collector
from knowledge.readers.decoding import decode
from knowledge.readers.rdf import Sink


def read(content: bytes, out: Collector) -> None:
    text = decode(content, out.warn)
    sink = Sink(out)
    parser = _Parser(RDFSink(sink), baseURI=out.base, turtle=True)
    try:
        parser.loadBuf(text + "\n")
    except ValidationError:
        raise
    except Exception as error:  # Text that stops short fails in the parser in many ways.
        why = error._why if isinstance(error, BadSyntax) else "unexpected text or end of file"
        line = min(parser.lines, text.rstrip().count("\n")) + 1
        raise ValidationError(f"Line {line} is not valid Turtle: {why[:200]}. Fix it.") from error
    sink.pour()


class _Parser(SinkParser):
    depth = 0

    def node(self, *arguments: Any, **options: Any) -> int:
        self.depth += 1
        if self.depth > limits.MAX_DATA_DEPTH:
            raise limits.too_deep(limits.MAX_DATA_DEPTH)
        try:
            return super().node(*arguments, **options)
        finally:
            self.depth -= 1
