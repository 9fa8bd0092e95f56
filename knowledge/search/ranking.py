"""Scores entities by their text, then lifts those that the question names and their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge import runtime, terms
from knowledge.graph.names import Names
from knowledge.graph.vocabulary import members, resolve_type
from knowledge.indexing.keywords import stems
from knowledge.search import mentions
from knowledge.search.links import Link, Links
from knowledge.search.pool import Pool
from knowledge.search.question import SURE, Question, name_sureness
from knowledge.search.scope import Scope
from knowledge.search.tuning import t
from knowledge.view import PassageRow, Row, View


@dataclass(frozen=True, slots=True)
class Mentioned:
    """A link in prose: this passage has the name of that entity in it."""

    passage: PassageRow
    target: str


@dataclass(frozen=True, slots=True)
class Route:
    weight: float
    steps: tuple[Row | Mentioned, ...] = ()
    fit: float = 0


@dataclass
class Ranking:
    view: View
    names: Names
    pool: Pool | None = None
    # Best first.
    scores: dict[str, float] = field(default_factory=dict)
    routes: dict[str, Route] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)


def rank(view: View, text: str, limit: int, type: str | None, topic: Sequence[str]) -> Ranking:
    names = Names(view)
    type_iri = resolve_type(view, type) if type else None
    if not view.paths:
        return Ranking(view, names)
    runtime.check_embedding_model(view.state)
    scope = Scope(view, type_iri)
    question = Question(view, names, scope.keywords, text, topic)
    pool = Pool(view, scope, question, limit)
    pool.add_entities(question.named)
    named = dict(question.named)
    if not pool.passages and not named:
        return Ranking(view, names)

    own = {
        iri: pool.score(iri) + t("boost", 0.5) * named.get(iri, 0)
        for iri in {*pool.by_entity, *named}
    }
    order = sorted(own, key=lambda i: (-own[i], i))
    seeds = {
        i: w
        for i, w in sorted(named.items(), key=lambda p: -own[p[0]])[: t("nseeds", 12)]
        if w >= t("minseed", 0.3)
    }
    best_named = max(named.values(), default=0)
    top = order[0]
    seeds[top] = max(seeds.get(top, 0), t("top", 0.7) * (1 - t("topdamp", 0.3) * best_named))
    routes: dict[str, Route] = {}

    def offer(iri: str, route: Route) -> None:
        if iri not in routes or route.weight > routes[iri].weight:
            routes[iri] = route

    links = Links(view, names, question)
    for seed, strength in seeds.items():
        for link in links.of(seed):
            offer(link.neighbour, Route(strength * link.weight, (link.row,), link.fit))
    firsts = sorted(
        (i for i in routes if i not in seeds), key=lambda i: (-routes[i].weight, -pool.score(i), i)
    )
    for middle, first in [(i, routes[i]) for i in firsts[: t("n2", 3)]]:
        for link in links.of(middle):
            if link.neighbour not in seeds:
                w = t("hop2", 0.8) * first.weight ** t("p1", 0.5) * link.weight ** t("p2", 0.5)
                offer(
                    link.neighbour,
                    Route(
                        min(w, t("cap2", 0.95) * first.weight),
                        (*first.steps, link.row),
                        min(first.fit, link.fit),
                    ),
                )
    lifts = {iri: t("link", 1.2) * r.weight for iri, r in routes.items()}

    # prose
    prose: dict[str, Route] = {}
    bridge: dict[str, float] = {}
    for seed, strength in sorted(seeds.items(), key=lambda p: -own[p[0]])[: t("nprose", 3)]:
        passages = [s.row for s in pool.by_entity.get(seed, [])[: t("npass", 2)] if s.row.text]
        stated = {link.neighbour for link in links.of(seed)}
        damp = t("structured", 0.4) if stated else 1
        for row in passages:
            words = terms.tokens(row.text)
            for m in mentions.in_prose(view, words):
                sure = name_sureness(scope.keywords, words[m.start : m.end])
                for iri, whole in m.entities.items():
                    if iri != seed and iri not in stated and seed not in m.entities:
                        w = (
                            damp
                            * strength
                            * sure
                            * len(m.entities) ** -t("mshare", 0.5)
                            * (1 if whole else t("mpart", 0.8))
                        )
                        if iri not in prose or prose[iri].weight < w:
                            prose[iri] = Route(w, (Mentioned(row, iri),))
        if passages and t("bridge", 0.3):
            text = " ".join(r.text for r in passages)
            seen = set(stems(text + " " + (names.load([seed]) or names.name(seed))))
            proper = set(
                stems(
                    " ".join(w for w in terms.tokens(text) if not w.islower() and not w.isdigit())
                )
            )
            rare = sorted(
                (s for s in proper - question.terms.keys() if scope.keywords.frequency(s) > 1),
                key=lambda s: (scope.keywords.frequency(s), s),
            )[: t("nrare", 20)]
            open_terms = {s: t("open", 1.0) for s in question.terms if s not in seen}
            if rare and open_terms:
                found = scope.matching(dict.fromkeys(rare, 1.0), 12, open_terms)
                pool.add_passages(found)
                found = {
                    pool.passages[i].row.iri: v
                    for i, v in reversed(found.items())
                    if i in pool.passages and pool.passages[i].row.iri not in seeds
                }
                best = max(found.values(), default=1)
                for iri, v in found.items():
                    bridge[iri] = max(
                        bridge.get(iri, 0), damp * strength * (v / best) ** t("bpow", 2)
                    )
    pool.add_entities([*sorted(lifts, key=lambda i: -lifts[i])[:60], *prose])
    for iri, r in prose.items():
        w = t("mention", 0.5) * r.weight
        if t("mrest", 0):
            w *= 0.5 + t("mrest", 0) * max(0, pool.similarity(iri, question.rest_vector))
        if w > lifts.get(iri, 0):
            lifts[iri], routes[iri] = w, r
    scores = {}
    for iri in {*pool.by_entity, *lifts, *named}:
        boost = t("boost", 0.5) * named.get(iri, 0) + t("keep", 0.6) * seeds.get(iri, 0)
        lift = lifts.get(iri, 0) + t("bridge", 0.3) * bridge.get(iri, 0)
        scores[iri] = pool.score(iri) + max(boost, lift) + t("both2", 0.3) * min(boost, lift)
    if type_iri:
        wanted = view.derived(("members", type_iri), lambda: members(view, type_iri))
        scores = {iri: score for iri, score in scores.items() if iri in wanted}
    ordered = dict(sorted(scores.items(), key=lambda pair: (-round(pair[1], 4), pair[0])))
    sure = {iri for iri, weight in named.items() if weight >= SURE}
    return Ranking(
        view,
        names,
        pool,
        ordered,
        {i: r for i, r in routes.items() if i not in sure and i != top},
        sure,
    )
