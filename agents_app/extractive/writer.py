"""Lays out quotes as Markdown, and keeps the evidence for each citation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from agents_app.extractive import phrasing
from agents_app.extractive.facts import excerpt_for, sentence_of
from agents_app.extractive.units import Unit, quotation
from copilot_ld.lib.lists import listed
from copilot_ld.lib.markdown import bold, escape
from knowledge import blocks
from knowledge.blocks import Paragraph
from knowledge.blocks.inline import SPAN
from knowledge.rdf.documents import HEADING_SEPARATOR
from knowledge.readers import iris
from knowledge.results import Basis, Excerpt, Fact, Hit
from knowledge.text.sentences import clipped
from tools_app.base import Evidence

SHORT_NAME_CHARACTERS = 60
# More names or values than this are given as a list, of at most the second number.
INLINE_VALUES, MAX_LISTED = 4, 50


@dataclass
class AnswerWriter:
    """Collects paragraphs, in which [1] cites the first piece of evidence."""

    # What the entities that were read draw on.
    basis: Basis = field(default_factory=Basis)
    paragraphs: list[str] = field(default_factory=list)
    # The text of each is what was quoted from it.
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Returns the answer."""
        return "\n\n".join(self.paragraphs)

    def add_quote(self, units: Sequence[Unit]) -> None:
        """Adds some text of one passage, and where it is from."""
        cited = self.cited(units[0].hit, units[0].excerpt, quotation(units))
        self.paragraphs.append(f"{cited} — *{escape(_short_name(units[0].hit))}*")

    def add_facts(self, unit: Unit, total: int) -> None:
        """Adds a property, or the links to an entity, of which there are `total`."""
        hit, facts = unit.hit, unit.facts[:MAX_LISTED]
        is_own = facts[0].subject == hit.iri
        items = [
            f"{escape(fact.value if is_own else fact.subject_name)} {self.cite_facts(hit, fact)}"
            for fact in facts
        ]
        opening = phrasing.opening(facts[0], bold(hit.name), total)
        ending = phrasing.ending(facts[0], bold(hit.name), total)
        if total > INLINE_VALUES:
            lead = f"{opening} these {total:,}" if is_own else f"These {total:,} {ending}"
            lead += f". The first {len(facts)} are:" if len(facts) < total else ":"
            self.paragraphs += [lead, "\n".join(f"- {item}" for item in items)]
        elif is_own:
            values = listed([escape(fact.value) for fact in facts])
            self.paragraphs.append(
                f"{opening} {values.rstrip('.')}. {self.cite_facts(hit, *facts)}"
            )
        else:
            self.paragraphs.append(f"{listed(items)} {ending}.")

    def add_path(self, hit: Hit) -> None:
        """Adds the links that lead from what the question names to the result."""
        steps = (f"{escape(sentence_of(fact))} {self.cite_facts(hit, fact)}" for fact in hit.path)
        self.paragraphs.append(" ".join(steps))

    def cited(self, hit: Hit, excerpt: Excerpt, markdown: str) -> str:
        """Returns quoted Markdown with its marker, which cannot stand in a table or in code."""
        content = blocks.from_markdown(markdown)
        if (linked := blocks.map_text(content, partial(_resolved, base=excerpt.url))) != content:
            markdown = blocks.to_markdown(linked)
        marker = self._cite(hit, excerpt, hit.iri, hit.name, blocks.to_text(content))
        gap = " " if all(isinstance(last, Paragraph) for last in content[-1:]) else "\n\n"
        return markdown + gap + marker

    def cite_facts(self, hit: Hit, *facts: Fact) -> str:
        """Returns the markers for statements. Each cites its subject in the file that makes it."""
        cited = ((excerpt_for(hit, f), f.subject, f.subject_name, sentence_of(f)) for f in facts)
        return "".join(dict.fromkeys(self._cite(hit, *each) for each in cited))

    def _cite(self, hit: Hit, excerpt: Excerpt, iri: str, name: str, text: str) -> str:
        quote = Evidence(iri, name, excerpt.source, text, hit.basis | self.basis, url=excerpt.url)
        for at, known in enumerate(self.evidence):
            if (known.iri, known.source) == (quote.iri, quote.source):
                if quote.text not in known.text:
                    self.evidence[at] = replace(known, text=f"{known.text}\n{quote.text}")
                return f"[{at + 1}]"
        self.evidence.append(quote)
        return f"[{len(self.evidence)}]"


def _resolved(markdown: str, base: str | None) -> str:
    """Returns the text with relative links made whole or, where `base` is unknown, as words."""

    def resolve(span: re.Match[str]) -> str:
        if span["label"] is None or iris.is_absolute(span["address"]):
            return span[0]
        address = base and iris.resolve(span["address"], base)
        return blocks.link(span["label"], address) if address else span["label"]

    return SPAN.sub(resolve, markdown)


def _short_name(hit: Hit) -> str:
    """Returns its document's title and, for a section, its last heading."""
    names = hit.name.split(HEADING_SEPARATOR)
    ends = dict.fromkeys([names[0], names[-1]])
    return HEADING_SEPARATOR.join(clipped(name, SHORT_NAME_CHARACTERS) for name in ends)
