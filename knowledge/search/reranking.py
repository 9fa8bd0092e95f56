"""The reranking stage: the cross-encoder reads the best passages, and moves down the worse."""

from collections.abc import Collection, Mapping
from itertools import islice

from django.conf import settings

from knowledge.ingest.passages import searched_text
from knowledge.search.candidates import Candidates, ScoredPassage
from knowledge.search.cross_encoder import cross_encoder, demand
from knowledge.search.query import SearchQuery
from knowledge.search.scoring import best_first
from knowledge.search.weights import Weights
from knowledge.text.language import current_language

PASSAGES = 12


def rerank(
    query: SearchQuery,
    candidates: Candidates,
    scores: dict[str, float],
    linked: Collection[str],
    weights: Weights,
) -> dict[str, float]:
    """Returns the new scores. The model knows nothing of links, so `linked` keep theirs."""
    # The default for other languages is much slower, so it reads only a quote's sentences.
    is_affordable = settings.RERANK_MODEL or current_language().code == "en"
    model = cross_encoder(query.text) if weights.rerank and is_affordable else None
    by_text = _best_passages(candidates, scores, demand.allowance(PASSAGES))
    if model is None or not by_text:
        return scores
    found = model.score([(query.text, text) for text in by_text])
    read = zip(by_text.values(), found, strict=True)
    relevances = {passage.row.id: relevance for copies, relevance in read for passage in copies}
    before = {iri: candidates.score(iri) for iri in scores}
    best, worst = max(found), min(found)
    # The model reads the question without its history, so it counts less for a follow-up.
    for passage in candidates.passages.values():
        relevance = relevances.get(passage.row.id, worst)
        passage.score -= weights.rerank * (1 - query.dependence) * (best - relevance)
    candidates.sort(candidates.by_entity)
    return best_first(
        {
            iri: score if iri in linked else score + candidates.score(iri) - before[iri]
            for iri, score in scores.items()
        }
    )


def _best_passages(
    candidates: Candidates, iris: Mapping[str, float], count: int
) -> dict[str, list[ScoredPassage]]:
    """Returns the best passages by their text, so that copies are read once."""
    by_text: dict[str, list[ScoredPassage]] = {}
    for passage in candidates.best(len(candidates.passages)):
        if passage.row.text and passage.row.iri in iris:
            text = searched_text(passage.row.heading, passage.row.text)
            by_text.setdefault(text, []).append(passage)
    return dict(islice(by_text.items(), count))
