"""What a question is about, and how to put it so that it needs no conversation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from agents_app.extractive.phrasing import noun_of, verb_of
from agents_app.extractive.verifier import verifier
from knowledge.rdf import terms
from knowledge.results import Hit
from knowledge.text.language import guess_language
from knowledge.text.stems import has_related_stem, name_stems, stems
from knowledge.text.words import name_key, words

MAX_SUBJECTS = 3
# A continuation with more words than this, besides the stop words, is a question of its own.
FRAGMENT_WORDS = 3


@dataclass(frozen=True)
class AskedQuestion:
    """A question with the results that it names, or that its pronoun may stand for."""

    text: str
    subjects: Sequence[Hit]
    # Whether it has a name or a code that is in no result. The models overlook that.
    has_unknown_name: bool

    def subject_for(self, hit: Hit) -> Hit | None:
        """Returns the result if it is a subject, else the first subject. Documents do not count."""
        entities = [each for each in self.subjects if not each.is_document]
        return next((e for e in entities if e.iri == hit.iri), entities[0] if entities else None)

    def naming(self, subject: Hit | None) -> str:
        """Returns the question with the subject's name, in place of any pronoun."""
        if subject is None or not set(stems(subject.name)).isdisjoint(stems(self.text)):
            return self.text
        pronouns = "|".join(sorted(guess_language(self.text).back_references.keys))
        pronoun = re.search(rf"\b({pronouns})\b", self.text, re.IGNORECASE) if pronouns else None
        if pronoun is None:
            return f"{subject.name}: {self.text}"
        return self.text[: pronoun.start()] + subject.name + self.text[pronoun.end() :]

    def rest(self, hit: Hit) -> list[str]:
        """Returns the words beyond the result's name and type, and beyond a request for it."""
        language = guess_language(self.text)
        known = set(stems(" ".join([hit.name, *map(terms.words, hit.types)])))
        in_name = set(name_key(hit.name).split()) | language.back_references.keys
        return [
            word
            for word in language.requests.removed_from(self.text)
            if word not in in_name and not (stems(word) and known.issuperset(stems(word)))
        ]

    def link_words(self, hit: Hit) -> str:
        """Returns the path's words if the question goes beyond it: "Who leads the maker of X?"."""
        if not (hit.path and self.subject_for(hit)) or hit.is_document:
            return ""
        asked = set(stems(self.text))
        said = [f"{verb_of(step)} {noun_of(step)}" for step in hit.path]
        if any(asked.isdisjoint(stems(words)) for words in said):
            return ""
        ends = [f"{step.subject_name} {step.value}" for step in hit.path]
        words = " ".join([*said, *ends, *map(terms.words, hit.types)])
        return words if asked - set(stems(words)) else ""

    def puts_first(self, subject: Hit, verb: str) -> bool | None:
        """Returns whether the subject's name comes before the verb, or None without that verb."""
        asked = stems(self.naming(subject))
        verb_at = [at for at, stem in enumerate(asked) if stem in stems(verb)]
        name_at = [at for at, stem in enumerate(asked) if stem in stems(subject.name)]
        return name_at[0] < verb_at[0] if verb_at and name_at else None


def question_about(text: str, hits: Sequence[Hit]) -> AskedQuestion:
    """Returns the question with its subjects: the named results, or one whose title it is."""
    asked = set(stems(" ".join(guess_language(text).requests.removed_from(text))))
    titled = [hit for hit in hits if asked and asked == set(stems(hit.name))]
    subjects = titled or [hit for hit in hits if hit.named]
    subjects = list({hit.iri: hit for hit in subjects}.values())[:MAX_SUBJECTS]
    passages = [each for hit in hits for each in hit.excerpts]
    texts = [*(hit.name for hit in hits), *(f"{each.heading} {each.text}" for each in passages)]
    held = set(stems(" ".join(texts)))
    in_lower_case = model.names_in(text) if (model := verifier(text)) else []
    names = name_stems(text).union(*map(stems, in_lower_case))
    is_unknown = not all(has_related_stem(held, name) for name in names)
    return AskedQuestion(text, subjects, is_unknown)


def completed(earlier: str, fragment: str, earlier_subject: str) -> str:
    """Returns the earlier question with a fragment in place of what it stands for, or else added.

    "The Dipper" stands for the earlier subject, and "in Canada" for a phrase that starts with "in".
    """
    language, first = guess_language(earlier), name_key(fragment).split()[0]
    if first in language.stop_words and first not in language.requests.keys:
        phrases = re.findall(rf"(?i)\b{re.escape(first)} (?:the )?(?=\w)", earlier)
        after = earlier.rpartition(phrases[-1])[2] if phrases else ""
        replaced, lead = " ".join(takewhile(stems, words(after))), f"(?:{re.escape(first)} )?"
    else:
        replaced, lead = earlier_subject, ""
    old = set(stems(replaced))
    masked = re.sub(r"\w+", lambda w: w[0] if old.isdisjoint(stems(w[0])) else "\0", earlier)
    run = re.compile(rf"(?i){lead}(?:\bthe )?\0(?:(?: \w{{1,4}})? \0)*")
    added = f"{earlier.rstrip('?')} {fragment}?"
    return run.sub(lambda _: fragment, masked) if "\0" in masked else added


def fragment_of(text: str) -> str:
    """Returns what follows "And" or "What about", if that is no question by itself."""
    language = guess_language(text)
    opening, continues = next(language.continuations.scan(text), ("", False))
    rest = " ".join(words(text)[len(opening.split()) :])
    is_whole = language.question_words.found_in(rest) or language.back_references.found_in(rest)
    return rest if continues and 0 < len(stems(rest)) <= FRAGMENT_WORDS and not is_whole else ""
