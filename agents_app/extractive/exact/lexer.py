"""Lists every way to read a question as cues, properties, values, numbers and dates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from agents_app.extractive.exact import literals
from agents_app.extractive.exact.profiles import Profile, Property
from agents_app.extractive.exact.topics import TokenRange
from knowledge.graph.values import folded
from knowledge.text.language import current_language
from knowledge.text.query_cues import TOKEN, Cue, phrase_key

MAX_PHRASE_TOKENS = 14
MEASURED = ("number", "date", "duration")


@dataclass(frozen=True)
class Item:
    """One meaning of a phrase. `kind` is a cue's, or noun, value, number or period."""

    kind: str
    span: TokenRange
    property: Property | None = None
    # An operator, or "highest" or "lowest".
    op: str = ""
    value: str = ""
    number: Decimal | None = None
    unit: str = ""
    # The first and last year, month or day, in ISO 8601.
    period: tuple[str, str] = ("", "")
    # Whether it rests on part of a name, and so loses to a reading that does not.
    is_assumed: bool = False


def spans_of(question: str) -> list[TokenRange]:
    """Returns every run of tokens that could be one phrase."""
    tokens = list(TOKEN.finditer(question))
    return [
        TokenRange(start, end + 1, text, phrase_key(text))
        for start in range(len(tokens))
        for end in range(start, min(start + MAX_PHRASE_TOKENS, len(tokens)))
        for text in [question[tokens[start].start() : tokens[end].end()]]
    ]


class Lexer:
    """Reads one question against one topic."""

    def __init__(self, profile: Profile, spans: Sequence[TokenRange], today: date) -> None:
        self._profile, self._cues, self._today = profile, profile.cues, today
        self._language = current_language()
        self._length = max((span.end for span in spans), default=0)
        self._starting: dict[int, list[Item]] = defaultdict(list)
        # From the end, so that only what can be read through to the last word is kept.
        for span in reversed(spans):
            if span.end == self._length or self._starting[span.end]:
                self._starting[span.start] += self._meanings(span)

    def readings(self, start: int = 0) -> Iterator[list[Item]]:
        """Yields each series of items that covers the whole question, less its fillers."""
        if start == self._length:
            yield []
        # Runs of fillers that end in the same place give the same readings.
        for position in sorted(self._after_fillers(start)):
            if position == self._length and position != start:
                yield []
            for item in self._starting[position]:
                if item.kind != "filler":
                    yield from ([item, *rest] for rest in self.readings(item.span.end))

    def _after_fillers(self, start: int) -> set[int]:
        reached = {start}
        for position in range(start, self._length):
            if position in reached:
                reached |= {i.span.end for i in self._starting[position] if i.kind == "filler"}
        return reached

    def _meanings(self, span: TokenRange) -> list[Item]:
        cues = self._cues.by_phrase.get(span.key, [])
        values = list(self._values(span))
        if cues and span.key in self._language.stop_words:
            # "A" is a grade and "IN" a state, but "a" and "in" are just words.
            values = [v for v in values if span.start and v.value == span.text != span.key]
        if values:
            cues = [cue for cue in cues if cue.kind not in ("filler", "verb")]
        items = [item for cue in cues if (item := self._cued(span, cue))]
        items += [*values, *self._nouns(span), *self._properties(span), *self._literals(span)]
        # "The boathouse" says no more than that the rows of boathouse-costs.xlsx are meant.
        is_owner = not (items or cues) and span.key == self._profile.topic.owner
        is_place = is_owner or span.key in self._profile.topic.places
        return [Item("filler", span), *items] if is_place else items

    def _cued(self, span: TokenRange, cue: Cue) -> Item | None:
        if cue.kind == "period":
            return Item("period", span, period=literals.relative_period(cue, self._today))
        if cue.kind == "rows":
            return Item("noun", span, is_assumed=True) if self._profile.topic.tables else None
        if cue.labels is None:
            return Item(cue.kind, span, op=cue.detail)
        profile = self._profile
        found = profile.find(cue.labels, *MEASURED) if cue.labels else profile.own_date()
        is_assumed = cue.kind == "property"
        return Item(cue.kind, span, found, cue.detail, is_assumed=is_assumed) if found else None

    def _values(self, span: TokenRange) -> Iterator[Item]:
        for each in self._profile.properties:
            texts = next(filter(None, map(each.values.get, self._cues.forms(span.key))), ())
            yield from (Item("value", span, each, "=", text) for text in texts)

    def _nouns(self, span: TokenRange) -> Iterator[Item]:
        topic = self._profile.topic
        forms = self._cues.forms(span.key)
        if named := [topic.nouns[form] for form in forms if form in topic.nouns]:
            yield Item("noun", span, is_assumed=all(named))
        elif any(p.is_name and p.key in forms for p in self._profile.properties if topic.tables):
            # "Employees", where the column "Employee" names the rows.
            yield Item("noun", span)
        elif kind := next((form for form in reversed(forms) if form in topic.kinds), ""):
            yield from self._of_kind(span, forms, kind)

    def _of_kind(self, span: TokenRange, forms: list[str], kind: str) -> Iterator[Item]:
        """Reads "mugs" as a condition, if that picks just the values that end in the word."""
        found = []
        for each in self._profile.properties:
            if each.key not in self._cues.labels["kind"] or each.is_nested:
                continue
            holding = [key for key in each.values if kind in key]
            ending = [key for key in holding if any(f" {key}".endswith(f" {f}") for f in forms)]
            texts = [text for key in holding for text in each.values[key]]
            if ending and ending == holding and all(kind in folded(text) for text in texts):
                found.append(Item("noun", span, each, "contains", kind, is_assumed=True))
        # A category speaks for all, while a name need not say what its thing is.
        yield from [item for item in found if item.property and not item.property.is_name] or found

    def _properties(self, span: TokenRange) -> Iterator[Item]:
        asked = self._stems(span.key)
        is_telling = span.key not in self._cues.labels["general"]
        for each in self._profile.properties:
            own = self._stems(each.key)
            item = Item("property", span, each)
            if asked == own or span.key == phrase_key(each.label):
                yield item
            elif is_telling and asked in (own[: len(asked)], own[-len(asked) :]):
                yield replace(item, is_assumed=True)

    def _literals(self, span: TokenRange) -> Iterator[Item]:
        if quantity := literals.quantity(span, self._profile):
            yield Item("number", span, number=quantity[0], unit=quantity[1])
        if period := literals.period(span, self._profile):
            yield Item("period", span, period=period)

    def _stems(self, key: str) -> list[str]:
        return [self._language.stem(word) for word in key.split()]
