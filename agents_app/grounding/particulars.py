"""The numbers and names in a sentence, and whether a text contains them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from agents_app.sentences import FUNCTION_WORDS, sentences, terms

_MONTHS = "january february march april may june july august september october november december"
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred"
MONTHS = _MONTHS.split()
SPELLED = {word: n for n, word in enumerate(_SMALL.split())}
SPELLED |= {word: 30 + 10 * n for n, word in enumerate(_TENS.split())}
SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}

DIGITS = r"(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(?: ?(k|thousand|million|billion|bn)\b)?"
ANY_NUMBER = re.compile(DIGITS)
# Digits inside a word such as "B12" or "ISO-9001" are part of a name.
NUMBER = re.compile(rf"(?<![\w.,])(?<![^\W\d]-){DIGITS}")
ISO_MONTH = re.compile(r"\b\d{4}-(0[1-9]|1[0-2])(?!\d)")
AFTERNOON = re.compile(r"(?<!\d)(1[3-9]|2[0-3]):[0-5]\d")
ADDRESS = re.compile(r"(?:https?://|\b[\w.+-]{1,64}@)[\w-]+[^\s<>|]*[\w/]")
WORD = re.compile(r"[^\W\d_]\w*(?:-[A-Z\d]\w*)*")
# What may precede a word that has its capital only because it comes first.
OPENINGS = ("", ":", "|", '"', "“", "—", "–", "-", ".", "!", "?")
TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof", "am", "pm", "ok"})


class Wording:
    """A text, ready to be asked what it contains."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def sentence_terms(self) -> list[set[str]]:
        return [terms(sentence) | _months(sentence) for sentence in sentences(self.text)]

    @cached_property
    def numbers(self) -> set[Decimal]:
        found = {_value(match) for match in ANY_NUMBER.finditer(self.text)}
        found |= {Decimal(digits) for digits in re.findall(r"(?<![\d.,])\d+", self.text)}
        found |= {Decimal(int(hour) - 12) for hour in AFTERNOON.findall(self.text)}
        words = re.findall(r"[a-z]+", self.text.lower())
        return found | {Decimal(SPELLED[word]) for word in words if word in SPELLED}

    def has_name(self, name: str) -> bool:
        # All in one sentence, or one person's first name and another's last would pass.
        wanted = terms(name)
        return any(wanted <= sentence for sentence in self.sentence_terms)

    def lacks(self, sentence: str) -> list[str]:
        """The sentence's addresses, numbers and names that are not in this text, as written."""
        absent = [
            address
            for address in ADDRESS.findall(sentence)
            if address.rstrip("/").casefold() not in self.text.casefold()
        ]
        sentence = ADDRESS.sub(",", sentence)
        absent += [m[0] for m in NUMBER.finditer(sentence) if _value(m) not in self.numbers]
        for words, opens in _names(sentence):
            # The first word of a sentence may be an ordinary one: "Contact Ada Obi".
            certain = words[1:] if opens and words[0][1:].islower() else words
            if certain and not self.has_name(" ".join(certain)):
                absent.append(" ".join(words))
        return absent


def has_particulars(sentence: str) -> bool:
    return bool(Wording("").lacks(sentence))


def _names(sentence: str) -> Iterator[tuple[list[str], bool]]:
    """Each run of capitalised words, and whether it opens the sentence."""
    run: list[str] = []
    opens, end = False, 0
    for match in WORD.finditer(sentence):
        word, gap = match[0], sentence[end : match.start()]
        lower = word.lower()
        is_name = word != lower and lower not in FUNCTION_WORDS and lower not in TITLES
        is_name = is_name and not gap[-1:].isdigit()
        if run and (gap != " " or not is_name):
            yield run, opens
            run = []
        if is_name:
            if not run:
                opens = (end == 0 or bool(gap.strip())) and gap.strip()[-1:] in OPENINGS
            run.append(word)
        end = match.end()
    if run:
        yield run, opens


def _value(match: re.Match[str]) -> Decimal:
    return Decimal(match[1].replace(",", "")) * SCALES.get(match[2], 1)


def _months(sentence: str) -> set[str]:
    names = [MONTHS[int(month) - 1] for month in ISO_MONTH.findall(sentence)]
    return terms(" ".join(f"{name} {name[:3]}" for name in names))
