"""Follows statements out of and into an entity, weighing each by how well it fits the question."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from knowledge import terms
from knowledge.embedding import Vector, embedder, model_identity
from knowledge.graph.entities import nested_in
from knowledge.graph.names import Names
from knowledge.indexing.keywords import stems
from knowledge.search.question import Question
from knowledge.search.tuning import t
from knowledge.triples import RDF_TYPE
from knowledge.view import Row, View

MOST_LINKS = 150
KEPT_PHRASES = 5000

_phrases: dict[tuple[str, str], Vector] = {}


@dataclass(frozen=True, slots=True)
class Link:
    row: Row
    neighbour: str
    # How well it fits the question, from 0 to 1.
    fit: float
    # The fit, damped where the entity has many links of this kind.
    weight: float


class Links:
    def __init__(self, view: View, names: Names, question: Question) -> None:
        self._view, self._names, self._question = view, names, question
        self._fits: dict[tuple[str, str], float] = {}
        self._known: dict[str, list[Link]] = {}

    def of(self, iri: str) -> list[Link]:
        if iri not in self._known:
            self._known[iri] = self._weigh(self._edges(iri))
        return self._known[iri]

    def _edges(self, iri: str) -> list[tuple[Row, str, bool]]:
        """(statement, neighbour, whether it points away). A nested item's links are its owner's."""
        view = self._view
        out = view.links_from([iri])
        nested = nested_in(view, out)
        inside = {iri, *(row.subject for row in nested)}
        edges = [
            (row, row.target, True)
            for row in [*out, *nested]
            if row.target and row.predicate != RDF_TYPE and row.target not in inside
        ][:MOST_LINKS]
        for row in view.links_to(iri, MOST_LINKS):
            neighbour = row.owner or row.subject
            if neighbour != iri and view.gate.allows(row.source_id, neighbour):
                edges.append((row, neighbour, False))
        self._names.load(neighbour for _, neighbour, _ in edges)
        # A link to something that nobody describes leads nowhere.
        return [edge for edge in edges if self._names.drawn_on([edge[1]])]

    def _weigh(self, edges: list[tuple[Row, str, bool]]) -> list[Link]:
        kinds = [
            (row.predicate, next(iter(self._names.types(neighbour)), ""), away)
            for row, neighbour, away in edges
        ]
        self._measure({kind[:2] for kind in kinds})
        sizes = Counter(kind for kind, _ in {(k, e[1]) for k, e in zip(kinds, edges, strict=True)})
        links = []
        for (row, neighbour, away), kind in zip(edges, kinds, strict=True):
            fit = self._fits[kind[:2]]
            damping = min(1, t("hub", 8) / sizes[kind]) ** t("hubpow", 0.3)
            links.append(Link(row, neighbour, fit, fit * damping * (1 if away else t("rev", 0.95))))
        return links

    def _measure(self, kinds: set[tuple[str, str]]) -> None:
        kinds -= self._fits.keys()
        if not kinds:
            return
        phrases = {kind: (terms.words(kind[0]), terms.words(kind[1])) for kind in kinds}
        vectors = _embedded(
            text for pair in phrases.values() for text in (" ".join(pair), *pair) if text
        )
        rest, asked = self._question.rest_vector, self._question.rest_terms
        for kind, (predicate, type_words) in phrases.items():
            both = float(np.dot(vectors[f"{predicate} {type_words}"], rest))
            alone = float(np.dot(vectors[predicate], rest))
            shared = any(stem in asked for stem in stems(predicate))
            typed = any(stem in asked for stem in stems(type_words))
            similarity = t("both", 0.7) * both + (1 - t("both", 0.7)) * alone
            raw = similarity + t("lex", 0.15) * shared + t("lext", 0.1) * typed
            self._fits[kind] = min(1, max(0, raw - t("floor", 0.0)) / t("full", 0.7))


def _embedded(texts: Iterable[str]) -> dict[str, Vector]:
    """The same few phrases come up in every search."""
    model = model_identity()
    found = {text: _phrases.get((model, text)) for text in texts}
    missing = [text for text, vector in found.items() if vector is None]
    fresh = dict(zip(missing, embedder().embed(missing), strict=True))
    if len(_phrases) > KEPT_PHRASES:
        _phrases.clear()
    _phrases.update({(model, text): vector for text, vector in fresh.items()})
    return {text: fresh[text] if vector is None else vector for text, vector in found.items()}
