"""Rules out a unit that is not the kind of thing asked for, however well its words match."""

import re
from collections.abc import Collection

from agents_app.extractive import phrasing
from agents_app.extractive.exact.lexer import spans_of
from agents_app.extractive.subjects import AskedQuestion
from agents_app.extractive.units import Unit, words_of
from knowledge.explorer.kinds import is_row
from knowledge.rdf import terms
from knowledge.text.dates import month_names
from knowledge.text.language import guess_language
from knowledge.text.numbers import spelled_numbers
from knowledge.text.query_cues import current_cues
from knowledge.text.stems import has_related_stem, stems
from knowledge.text.words import name_key, words

# The cues of a question that takes several rows or entities to answer.
COMPARING = frozenset({"most", "fewest", "highest", "lowest", "superlative", "next", "last"})
COMPARING |= {"sum", "avg", "not", "between", "comparison", "date_comparison"}
GENERAL_NOUNS = "address date number"
READ_CHARACTERS = 400
# What the reader of spreadsheets says of a table. Like a property, it must be asked for.
_OUTLINE = re.compile("(Columns|Rows): ")


def may_answer(question: AskedQuestion, unit: Unit) -> bool:
    """Returns false if it is about another thing than the question, or lacks what is asked for."""
    if _is_one_of_many(question, unit) and _cues(question.text) - _cues(unit.text):
        # The graph gave no exact answer, and one of them is a guess unless it says so itself.
        return False
    if unit.facts:
        return _is_the_property(question, unit) and _has_the_kind(question, unit)
    outline = _OUTLINE.match(unit.text)
    if outline and set(stems(outline[0])).isdisjoint(stems(question.text)):
        return False
    is_another = question.has_unknown_name or (unit.cells and not _is_the_row(question, unit))
    return not is_another and _has_the_kind(question, unit)


def _is_one_of_many(question: AskedQuestion, unit: Unit) -> bool:
    """Returns whether it is a row, or about an entity that the question names only by its kind."""
    hit, asked = unit.hit, set(stems(question.text))
    kinds = (hit.name, *map(terms.words, hit.types))
    is_of_kind = unit.facts or any(asked.intersection(stems(kind)[-1:]) for kind in kinds)
    return is_row(hit) or bool(is_of_kind and not (hit.is_document or question.subjects))


def _is_the_property(question: AskedQuestion, unit: Unit) -> bool:
    """Returns whether the question is about this property or link, and in its direction."""
    fact, subject = unit.facts[0], question.subject_for(unit.hit)
    verb = phrasing.verb_of(fact)
    known = [f"{hit.name} {' '.join(map(terms.words, hit.types))}" for hit in question.subjects]
    asked = set(stems(question.text)).difference(stems(" ".join([unit.hit.name, *known])))
    meaning = phrasing.MEANINGS.get(terms.local_name(fact.predicate), "")
    # A nested item is written with its properties' names, as in "Grade 7, base salary £9,000".
    is_nested = terms.is_anonymous(fact.target or "")
    inner = re.findall("([a-z]+) (?![a-z])", fact.value.lower()) if is_nested else []
    own = set(stems(" ".join([verb, phrasing.noun_of(fact), meaning, *inner])))
    # "Where is Ada?" names no property. It may get a value or a place, but not just any link.
    may_be_unsaid = not asked and (meaning or not fact.target)
    if not (may_be_unsaid or any(has_related_stem(own, stem) for stem in asked)):
        return False
    # An "end date" is not the founding date, and an "email address" is not the address.
    if asked & own and (asked & own).issubset(stems(GENERAL_NOUNS)) and not asked <= own:
        return False
    if subject is None:
        return True
    if question.link_words(unit.hit):
        return unit.hit.path[-1] not in unit.facts
    if unit.hit.iri != subject.iri:
        # The question must be all about it, as "How long does it take to install a Heron?" is.
        said = set(stems(question.naming(subject)))
        names_more = said & {*stems(subject.name)} < said & {*stems(unit.hit.name)}
        return names_more and asked <= own and not fact.target
    # No model tells "What does X depend on?" from "What depends on X?".
    comes_first = None if verb.startswith(("is ", "was ")) else question.puts_first(subject, verb)
    return comes_first is None or comes_first == (fact.subject == subject.iri)


def _cues(text: str, kinds: Collection[str] = COMPARING) -> set[str]:
    """Returns which of these kinds of cue the text has."""
    cues, spans = current_cues(), spans_of(text[:READ_CHARACTERS])
    # "Under $20" compares, and "under ice" does not.
    amounts = {span.start for span in spans if any(map(str.isdigit, span.text[:2]))}
    return {
        cue.kind
        for span in spans
        for cue in (cues.by_phrase.get(span.key, ()) if cues else ())
        if cue.kind in kinds and (cue.kind != "comparison" or span.end in amounts)
    }


def _has_the_kind(question: AskedQuestion, unit: Unit) -> bool:
    """Returns whether it has a number for "how many", a time for "when" and somebody for "who"."""
    language = guess_language(question.text)
    if unit.facts and unit.facts[0].target:
        # A link's answer is names, and a list of them is counted.
        return not language.asks_time.starts(question.text)
    text = " ".join(fact.value for fact in unit.facts) or words_of([unit])
    if is_row(unit.hit) and _cues(question.text, {"count"}):
        # Most rows have some number. Only one in a column that is asked about is the count.
        cells = (line.partition(": ") for line in unit.excerpt.text.split("\n"))
        text = " ".join(v for name, _, v in cells if {*stems(name)} & {*stems(question.text)})
    asked = name_key(question.text).split()
    # A footnote's mark is no number.
    new = [word for word in words(re.sub(r"\[\d+]", "", text)) if word.casefold() not in asked]
    has_number = any(map(str.isdigit, "".join(new))) or bool(spelled_numbers(" ".join(new)))
    if language.asks_number.found_in(question.text):
        return has_number or language.amounts.found_in(text)
    if language.asks_time.starts(question.text):
        has_month = any(word.istitle() and word.lower() in month_names() for word in new)
        return has_number or has_month or language.times.found_in(text)
    if language.asks_person.starts(question.text):
        has_name = any(word[0].isupper() and stems(word) for word in new)
        return has_name or language.people.found_in(text)
    return True


def _is_the_row(question: AskedQuestion, row: Unit) -> bool:
    """Returns false if only its column names fit, as York's row does for "the rate in Leeds"."""
    asked = set(stems(question.text))
    said = set(stems(f"{row.hit.name} {row.excerpt.heading} {row.text}"))
    # The models take m5 for m6.
    codes = {stem for stem in asked if not stem.isalpha()}
    return codes <= said and (asked <= said or not asked.isdisjoint(stems(" ".join(row.cells))))
