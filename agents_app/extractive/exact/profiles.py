"""Describes the properties and values that a reader can see of one topic."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from agents_app.extractive.exact.topics import Topic
from knowledge.graph import values
from knowledge.graph.fields import values_by_path, written_path
from knowledge.graph.tables import data_of
from knowledge.graph.vocabulary import members
from knowledge.rdf import terms
from knowledge.rdf.sheets import NOT_CALCULATED
from knowledge.rdf.triples import SCHEMA
from knowledge.snapshot import Snapshot
from knowledge.table_data import TableData
from knowledge.text.amounts import is_placeholder
from knowledge.text.language import current_language
from knowledge.text.query_cues import QueryCues, phrase_key

Path = tuple[str, ...]
# How often each value is found at each path of properties.
Texts = dict[Path, Counter[str]]
NAME = SCHEMA + "name"
# A question can name a value up to this long, of a property with up to so many.
MAX_VALUE_CHARACTERS, MAX_VALUES = 80, 20_000
# Among numbers or dates, "n/a" is no value. "About 40" or "#REF!" is one that cannot be read.
_UNREAD = re.compile(rf"[\d#]|{re.escape(NOT_CALCULATED)}")
_BRACKETED = re.compile(r"\s*[(\[](?:[^)\]]*\d[^)\]]*|([^)\]]*))[)\]]\s*$")


@dataclass(eq=False)
class Property:
    """A path from the topic's entities, and what is found there."""

    path: str
    label: str
    # "number", "date", "duration" or "text".
    kind: str
    # How many entities have a value of that kind, and whether any has several.
    entities: int
    is_multiple: bool
    is_nested: bool
    is_name: bool = False
    # Its currencies or units. With more than one, its values cannot be compared.
    units: set[str] = field(default_factory=set)
    years: set[int] = field(default_factory=set)
    # Each text value by its phrase key.
    values: dict[str, list[str]] = field(default_factory=dict)
    # Such as "?", which is neither a value nor unlike one.
    blanks: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        """Returns the label's phrase key, without a unit in brackets."""
        return phrase_key(_BRACKETED.sub("", self.label) or self.label)

    def is_one_of(self, labels: Iterable[str]) -> bool:
        """Returns whether its label is one of these, or ends in one."""
        return any(f" {self.key}".endswith(f" {label}") for label in labels)


@dataclass(eq=False)
class Profile:
    """A topic with its size and properties."""

    topic: Topic
    cues: QueryCues
    size: int
    properties: list[Property]

    def find(self, labels: Iterable[str], *kinds: str) -> Property | None:
        """Returns the property that the first label in use stands for, unless it could be two."""
        fitting = [each for each in self.properties if each.kind in kinds]
        for label in labels:
            exact = [each for each in fitting if each.key == label]
            endings = [] if label in self.cues.labels["general"] else [label]
            if found := exact or [each for each in fitting if each.is_one_of(endings)]:
                return found[0] if len(found) == 1 else None
        return None

    def own_amount(self) -> Property | None:
        """Returns what "the total" or "how much was spent" is about, if that is clear."""
        labels = [*self.cues.labels["money"], *self.cues.labels["pay"]]
        found = [p for p in self.properties if p.kind == "number" and p.is_one_of(labels)]
        return found[0] if len(found) == 1 and self.topic.tables else None

    def own_date(self) -> Property | None:
        """Returns the date that "next" or "in March" is about, if that is clear."""
        labels = self.cues.labels
        dates = {
            each.key: each
            for each in self.properties
            if (each.kind == "date" or each.years) and not each.is_nested
        }
        likely = [*(f"{noun} date" for noun in self.topic.nouns), *labels["date"]]
        if self.topic.tables and len(dates) == 1:
            likely += [key for key in dates if set(key.split()).isdisjoint(labels["other_date"])]
        return next((dates[label] for label in likely if label in dates), None)


def profile_of(snapshot: Snapshot, cues: QueryCues, topic: Topic) -> Profile:
    """Reads a table once for each of its versions, and a type once for each revision and view."""
    if topic.tables:
        data = data_of(topic.tables)
        key = "exact properties", current_language().code
        properties = data.derived(key, lambda: _properties(cues, topic, _cells(data), set()))
        return Profile(topic, cues, len(data.iris), properties)
    return snapshot.derived(("exact profile", topic.name), lambda: _of_type(snapshot, cues, topic))


def _cells(data: TableData) -> Texts:
    texts: Texts = {(NAME,): Counter(data.names)}
    for header, cells in data.columns.items():
        texts[(terms.sheet_term(terms.COLUMN, header),)] = Counter(cells.counts())
    return texts


def _of_type(snapshot: Snapshot, cues: QueryCues, topic: Topic) -> Profile:
    iris = list(members(snapshot, terms.expand(topic.name)))
    texts: Texts = defaultdict(Counter)
    multiple = set()
    for path, found in values_by_path(snapshot, iris):
        texts[path].update(found)
        if len(found) > 1:
            multiple.add(path)
    return Profile(topic, cues, len(iris), _properties(cues, topic, texts, multiple))


def _properties(cues: QueryCues, topic: Topic, texts: Texts, multiple: set[Path]) -> list[Property]:
    names = texts.get((NAME,))
    properties = []
    for path, counts in sorted(texts.items()):
        if not topic.tables or terms.written_name(path[0]):
            properties.append(_property(cues, path, counts, path in multiple))
            properties[-1].is_name = counts == names
    _add_stated_units(cues, properties)
    return properties


def _property(cues: QueryCues, path: Path, texts: Counter[str], is_multiple: bool) -> Property:
    parsed = {text: values.parse(text) for text in texts}
    usable = {text: value for text, value in parsed.items() if value.kind != "text"}
    kinds = {value.kind for value in usable.values()}
    # Years are dates among dates.
    if "date" in kinds and all(1000 < (each.number or 2000) < 3000 for each in usable.values()):
        kinds.discard("number")
    words = [text for text in texts if text not in usable and not is_placeholder(text)]
    is_typed = len(kinds) == 1 and len(words) < len(usable) and not any(map(_UNREAD.search, words))
    kind = kinds.pop() if is_typed else "text"
    usable = usable if is_typed else {t: v for t, v in parsed.items() if re.search(r"\w", t)}
    count = sum(texts[text] for text in usable)
    # The `value` or `name` of a nested item goes by the property that leads to it.
    label = terms.words(path[0] if path[-1] in (SCHEMA + "value", NAME) else path[-1])
    found = Property(written_path(path), label, kind, count, is_multiple, len(path) > 1)
    found.blanks = [] if is_typed else sorted(texts.keys() - usable)
    if kind == "date" or (kind == "number" and found.key in cues.labels["date"]):
        found.years = {int(value.key[0]) for value in usable.values()}
    if kind == "number":
        found.units = _units(cues, [*{v.unit for v in usable.values()}, *_BRACKETED.findall(label)])
    if kind == "text" and len(texts) <= MAX_VALUES:
        found.values = _by_key(usable)
    return found


def _by_key(texts: Iterable[str]) -> dict[str, list[str]]:
    spellings = {values.folded(text): text for text in sorted(texts, reverse=True)}
    # "Rust" must not stand for only some of the cells that list it, as "Go, Rust" does too.
    parted = (re.split("[,;|]", key) for key in spellings)
    listed = {part.strip() for parts in parted if len(parts) > 1 for part in parts}
    found = defaultdict(list)
    for folded, text in spellings.items():
        if len(text) <= MAX_VALUE_CHARACTERS and folded not in listed:
            found[phrase_key(text)].append(text)
    return dict(found)


def _add_stated_units(cues: QueryCues, properties: list[Property]) -> None:
    """A currency or a unit is often a property of its own, beside the number."""
    for stated in (each for each in properties if each.is_one_of(cues.labels["unit"])):
        holder = stated.path.rpartition("/")[0] if stated.is_nested else ""
        for each in properties:
            is_money = each.is_one_of([*cues.labels["money"], *cues.labels["pay"]])
            is_beside = each.path.startswith(f"{holder}/") if holder else is_money
            if each.kind == "number" and is_beside and each.is_nested == stated.is_nested:
                each.units |= _units(cues, stated.values)


def _units(cues: QueryCues, written: Iterable[str]) -> set[str]:
    return {cues.currencies.get(key, key) for key in map(phrase_key, written) if key}
