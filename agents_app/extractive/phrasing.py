"""Puts a statement into the words that people use: "Siren is maintained by the Platform Team"."""

import re

from knowledge.graph import values
from knowledge.rdf import terms
from knowledge.results import Fact

# The Schema.org properties whose names do not read well as "Siren's maintainer is ...".
VERBS = {
    "author": "was written by",
    "creator": "was created by",
    "founder": "was founded by",
    "funder": "is funded by",
    "homeLocation": "lives in",
    "instructor": "is taught by",
    "location": "is located at",
    "maintainer": "is maintained by",
    "manufacturer": "is made by",
    "memberOf": "is a member of",
    "organizer": "is organized by",
    "parentOrganization": "is part of",
    "provider": "is provided by",
    "publisher": "is published by",
    "softwareRequirements": "depends on",
    "coursePrerequisites": "requires",
    "workLocation": "works at",
    "relatedLink": "links to",
    "about": "is about",
    "mentions": "mentions",
    "owns": "owns",
    "knows": "knows",
}
NOUNS = {"hasOccupation": "occupation", "offers": "offer", "sku": "SKU", "url": "URL"}
NOUNS |= {"telephone": "phone number", "hasPart": "part", "email": "email address"}
# Other words by which people ask for a property.
MEANINGS = {
    **dict.fromkeys(("location", "workLocation", "homeLocation"), "based located live"),
    "address": "based located live postal street office full",
    "author": "write wrote",
    "birthDate": "born",
    "foundingDate": "established",
    "instructor": "teach",
    "jobTitle": "role position",
    "knowsAbout": "ask expert",
    "maintainer": "owner responsible",
    "manufacturer": "make",
    "memberOf": "team belong",
    "price": "cost",
    "releaseDate": "launch",
    "startDate": "begin",
    "telephone": "contact call",
    "totalTime": "take long",
    "validThrough": "deadline closing expire",
}
_PREPOSITION = re.compile(r"\b(of|for|to|by|on|in|at|from|with|about|through)$")
_PLURALS = {"is": "are", "was": "were", "has": "have"}


def noun_of(fact: Fact) -> str:
    """Returns the property's name, as "job title"."""
    return NOUNS.get(terms.local_name(fact.predicate), fact.label)


def verb_of(fact: Fact) -> str:
    """Returns what stands between the subject and the value, or "" if the property is a noun."""
    if verb := VERBS.get(terms.local_name(fact.predicate)):
        return verb
    if not _PREPOSITION.search(fact.label):
        return ""
    return fact.label if fact.label.split()[0].endswith("s") else f"is {fact.label}"


def opening(fact: Fact, subject: str, count: int) -> str:
    """Returns the start of a sentence that ends in `count` values: "Siren depends on"."""
    if verb := verb_of(fact):
        return f"{subject} {verb}"
    noun = noun_of(fact)
    return f"{subject}’s {noun} is" if count == 1 else f"{subject}’s {noun.rstrip('s')}s are"


def ending(fact: Fact, target: str, count: int) -> str:
    """Returns the end of a sentence that starts with `count` subjects: "depend on Siren"."""
    verb = verb_of(fact)
    first, _, rest = (verb or "has").partition(" ")
    if count > 1:
        first = _PLURALS.get(first) or first.removesuffix("s")
        rest = re.sub(r"^a (\w+)", r"\1s", rest)
    words = [first, rest, target] if verb else [first, target, "as", noun_of(fact)]
    return " ".join(filter(None, words))


def readable(fact: Fact) -> str:
    """Returns the value, with a date such as 2027-06-23 or a duration such as PT90M in words."""
    is_time = re.fullmatch(r"\d{4}-\d\d-\d\d(T.*)?|PT?\d\w+", fact.value)
    return values.readable(fact.value) if is_time else fact.value
