"""What a question names, and what it asks about those things."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

from knowledge import terms
from knowledge.embedding import Vector, embedder
from knowledge.graph.names import Names
from knowledge.indexing.keywords import Keywords, stems
from knowledge.search import mentions
from knowledge.search.mentions import Mention
from knowledge.search.tuning import t
from knowledge.view import View

MOST_WORDS = 80
MOST_NAMESAKES = 30
# A name at least this sure is taken as what the question is about.
SURE = 0.5
_REFERS_BACK = re.compile(
    r"^\W*(and|also|what about|how about|tell me more|more)\b"
    r"|\b(it|its|they|them|their|he|him|his|she|her|those|these|(this|that) one)\b"
    r"|\b(this|that|there)\W*$",
    re.IGNORECASE,
)


class Question:
    def __init__(
        self, view: View, names: Names, keywords: Keywords, text: str, topic: Sequence[str]
    ) -> None:
        self._keywords = keywords
        self._words = terms.tokens(text)[:MOST_WORDS]
        # How sure we are that the question means each entity, from 0 to 1.
        self.named: dict[str, float] = {}
        self._in_names: set[int] = set()
        for mention in mentions.in_question(view, self._words):
            self._weigh(mention)
        self.text = text
        if topic and not self._in_names and _REFERS_BACK.search(text):
            self._follow_up(names, topic)
        self.terms = dict.fromkeys(stems(self.text)[:MOST_WORDS], 1.0)
        self.vector = embedder().embed([self.text])[0]

    @cached_property
    def rest(self) -> str:
        """The question with the names taken out."""
        return " ".join(word for at, word in enumerate(self._words) if at not in self._in_names)

    @cached_property
    def rest_terms(self) -> dict[str, float]:
        return dict.fromkeys(stems(self.rest), 1.0)

    @cached_property
    def rest_vector(self) -> Vector:
        if not self.named or not self.rest:
            return self.vector
        return embedder().embed([self.rest])[0]

    def _weigh(self, mention: Mention) -> None:
        written = self._words[mention.start : mention.end]
        sureness = name_sureness(self._keywords, written, first=mention.start == 0)
        # Those whose whole name it is come before those whose name only starts so.
        any_whole = any(mention.entities.values())
        share = len(mention.entities) ** -t("namesake", 0.25)
        for iri, whole in list(mention.entities.items())[:MOST_NAMESAKES]:
            weight = sureness * share * (t("part", 0.7) if any_whole and not whole else 1)
            self.named[iri] = max(weight, self.named.get(iri, 0))
        if sureness >= SURE:
            self._in_names.update(range(mention.start, mention.end))

    def _follow_up(self, names: Names, topic: Sequence[str]) -> None:
        names.load(topic[:3])
        visible = [iri for iri in topic[:3] if names.drawn_on([iri])]
        for place, iri in enumerate(visible):
            self.named[iri] = 1 if place == 0 else 0.4
        if visible:
            self.text = f"{names.name(visible[0])}: {self.text}"


def name_sureness(keywords: Keywords, written: Sequence[str], *, first: bool = False) -> float:
    """How unlikely it is that these words are there by chance and not as a name."""
    rarities = [keywords.rarity(stem) for stem in set(stems(" ".join(written)))]
    chance = math.prod(1 - t("rar", 0.8) * rarity for rarity in rarities)
    if not all(word.islower() for word in written[first:]):
        chance *= t("cap", 0.35)
    return (1 - chance) ** t("surepow", 2)
