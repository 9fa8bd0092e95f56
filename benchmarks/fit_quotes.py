"""Fits the weights that judge quotes, and measures each corpus with that corpus left out.

usage: python benchmarks/fit_quotes.py CORPUS... --keep FOLDER [--only fit|measure]
Each CORPUS holds knowledge/ and questions.jsonl. The demo and the sets in questions/ are added,
and a set whose name ends in _held_out is only measured. A name that ends in a language, as xquad-
de does, is processed in that language, and is also asked every third question of xquad-en. In a
corpus named tables, each question is asked of its own folder alone.

Fitting asks every question once for each model that may judge it, notes each unit's features and
whether it holds the answer, and writes agents_app/extractive/weights.json. What the verifier reads
and what is quoted depend on the weights, so after a change of features or of search, fit twice.
The models' scores are kept in FOLDER.
"""

import argparse
import json
import math
import os
import pickle
import re
import sys
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
from homes import ROOT, processed, run

WEIGHTS_FILE = ROOT / "agents_app" / "extractive" / "weights.json"
PASSAGE = ["name_words", "passage_words", "passage_score"]
RANKING = ["constant", "relevance", "telling_words", "result_score", *PASSAGE]
ANSWERING = ["constant", "lead", "quote_chance", "relevance", *PASSAGE]
# What each regression reads, by the best model that reads the question.
JUDGES = {
    "embedder": ([*RANKING, "relevance_alone"], [*ANSWERING, "relevance_alone"]),
    "reranker": (RANKING, ANSWERING),
    "verifier": ([*RANKING, "verified", "verifier", "lag"], [*ANSWERING, "verifier"]),
}
# The settings that leave the question to each of them.
SWITCHES = {
    "embedder": {"COPILOT_LD_RERANK_MODEL": "off"},
    "reranker": {"COPILOT_LD_VERIFY_MODEL": "off"},
    "verifier": {},
}
# An answer is sure from this chance of being right. A bar that is set to meet a rate of wrong
# answers moves with the mix of easy and hard corpora, and this one does not.
SURE = 0.55
# A question with no answer counts so many times, since the sets have few of them.
UNANSWERABLE = 2
# As in selection.NONE.
LEAD_FLOOR = 0.05
# How strongly the weights of standardised features are pulled towards 0, in questions.
PENALTY = 2.0
COLUMNS = ("right", "wrong", "shown", "declined")

# The features of each option, and whether it is right.
Choice = list[tuple[dict, bool]]


def question_sets(corpus: Path) -> dict[str, list]:
    """Returns its own sets that have answers, and ours. Runs in the home's own process."""
    from conversations.evaluation.questions import read_questions

    own = [file for file in corpus.glob("*questions.jsonl") if '"answer' in file.read_text()]
    ours = (ROOT / "benchmarks" / "questions").glob(f"{corpus.name}*.jsonl")
    files = [*sorted(own, reverse=True), *sorted(ours)]
    sets = {file.stem: read_questions(file.read_text()) for file in files}
    english = corpus.with_name(re.sub(r"-[a-z]{2}$", "-en", corpus.name))
    if english != corpus and english.is_dir():
        pairs = zip(sets["questions"], question_sets(english)["questions"], strict=True)
        asked = [own.model_copy(update={"question": other.question}) for own, other in pairs]
        sets["asked in English"] = asked[::3]
    return sets


def ask_all(corpus: Path, output: Path, weights: Path, kept: dict) -> None:
    """Runs in the home's own process. Writes each question's scores and candidates."""
    os.environ["COPILOT_LD_TRACE_DAYS"] = "0"
    from copilot_ld import Copilot, startup

    startup.start()
    from agents_app.extractive import selection
    from conversations.evaluation import answers
    from knowledge.access import Access

    remember_scores(kept)
    selection.WEIGHTS.update(json.loads(weights.read_text()))
    judge, verdicts, rows = selection.judge, [], []

    def noting(*arguments):
        verdicts.append(judge(*arguments))
        return verdicts[-1]

    with patch.object(selection, "judge", noting), Copilot.from_settings() as copilot:
        for name, questions in question_sets(corpus).items():
            for asked in questions:
                access = Access.operator()
                if corpus.name == "tables":
                    access = access.narrowed_to([f"{asked.source.split('/')[0]}/**"])
                verdicts.clear()
                result = answers.judge(copilot, access, asked, None, evidence=False)
                # The question before a follow-up has a verdict too.
                verdict = verdicts[-1] if len(verdicts) > bool(asked.after) else None
                rows.append(
                    {
                        "set": name,
                        "question": asked.question,
                        "expected": asked.expected,
                        "answer": result.answer,
                        "scores": result.scores,
                        "is_quote": bool(verdict and verdict.quoted),
                        "candidates": labelled(verdict, asked) if verdict else [],
                    }
                )
    output.write_text(json.dumps(rows, ensure_ascii=False))


def labelled(verdict, asked) -> list[dict]:
    """Returns each candidate's features, and whether it says the answer."""
    from conversations.evaluation.answers import holds_all

    def words(unit):
        return " ".join(f"{fact.subject_name} {fact.value}" for fact in unit.facts) or unit.text

    return [
        features
        | {"is_right": holds_all(words(unit), asked), "is_best": unit in verdict.quoted[:1]}
        for unit, features in verdict.ranked.items()
    ]


def remember_scores(kept: dict) -> None:
    """Makes the local models look up what they have scored before."""
    from agents_app.extractive.verifier import Verifier
    from knowledge.encoders.embedding import Embedder
    from knowledge.search.cross_encoder import CrossEncoder

    def remember(owner, name):
        compute = getattr(owner, name)

        def remembered(model, *given):
            *common, inputs = given
            keys = [repr((owner.__name__, name, *common, each)) for each in inputs]
            if new := {k: each for k, each in zip(keys, inputs, strict=True) if k not in kept}:
                kept.update(zip(new, compute(model, *common, [*new.values()]), strict=True))
            return [kept[key] for key in keys]

        setattr(owner, name, remembered)

    remember(CrossEncoder, "score")
    remember(Embedder, "embed")
    remember(Embedder, "embed_queries")
    remember(Verifier, "score")


def regression(corpora: list[list[Choice]], names: list[str]) -> dict[str, float]:
    """Fits a conditional logistic regression by Newton's method.

    It makes the right options of each choice as likely as it can. With two options, of which one
    is all zeros, it is the ordinary logistic regression. Each corpus counts as much as any other.
    """
    corpora = [corpus for corpus in corpora if corpus]
    choices = [choice for corpus in corpora for choice in corpus]
    counts = [len(choices) / len(corpora) / len(corpus) for corpus in corpora for _ in corpus]
    values = np.array([[each.get(name, 0) for name in names] for c in choices for each, _ in c])
    sizes = [len(choice) for choice in choices]
    starts, counts = np.cumsum([0, *sizes[:-1]]), np.repeat(counts, sizes)

    def totals(rows):
        return np.repeat(np.add.reduceat(rows, starts), sizes, axis=0)

    right = np.array([is_right for choice in choices for _, is_right in choice], dtype=float)
    spread = values[values.any(1)].std(0)
    penalty, weights = np.diag(PENALTY * spread**2 + 1e-6), np.zeros(len(names))
    for _ in range(25):
        odds = np.exp(values @ weights)
        chance = odds / totals(odds)
        apart = values - totals(chance[:, None] * values)
        slope = values.T @ (counts * (chance - right / totals(right))) + penalty @ weights
        step = np.linalg.solve(apart.T * (counts * chance) @ apart + penalty, slope)
        # A whole step can overshoot.
        weights -= step / max(1, *abs(step * spread))
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def weighed(features: dict, weights: dict[str, float]) -> float:
    return sum(features.get(name, 0) * weight for name, weight in weights.items())


def quote_of(row: dict, ranking: dict[str, float]) -> dict:
    """Returns the features of its best unit, with the chances that this ranking gives."""
    units = row["candidates"]
    odds = np.exp([weighed(unit, ranking) for unit in units])
    best = [unit["is_best"] for unit in units].index(True)
    quoted = odds[[unit["quoted"] for unit in units]].sum()
    lead, chance = odds[best] / (odds.sum() + LEAD_FLOOR), quoted / (odds.sum() + 1)
    return units[best] | {"lead": lead, "quote_chance": chance}


def is_right(row: dict) -> bool:
    return bool(row["scores"].get("right"))


def fit_judge(runs: list[list[dict]], judge: str) -> dict:
    """Fits the two regressions. The second is above 0 for a sure answer."""

    def choices(rows):
        found = ([(unit, unit["is_right"]) for unit in row["candidates"]] for row in rows)
        # The last option is that no unit holds the answer.
        return [
            [*choice, ({}, not any(right for _, right in choice))] for choice in found if choice
        ]

    def verdicts(rows):
        counted = (row for row in rows for _ in range(1 if row["expected"] else UNANSWERABLE))
        quoted = (row for row in counted if row["is_quote"])
        return [
            [(quote_of(row, ranking), is_right(row)), ({}, not is_right(row))] for row in quoted
        ]

    ranking = regression(list(map(choices, runs)), JUDGES[judge][0])
    answering = regression(list(map(verdicts, runs)), JUDGES[judge][1])
    answering["constant"] = round(answering["constant"] - math.log(SURE / (1 - SURE)), 3)
    return {"ranking": ranking, "answering": answering}


def fit(runs: dict[str, dict[str, list[dict]]], without: str = "") -> dict:
    """Returns the regressions for each judge, from its rows for each corpus."""

    def fitted(rows):
        return [row for row in rows if not row["set"].endswith("_held_out")]

    return {
        judge: fit_judge([fitted(rows) for name, rows in own.items() if name != without], judge)
        for judge, own in runs.items()
    }


def language_of(corpus: Path) -> str:
    ending = re.search(r"-([a-z]{2})$", corpus.name)
    return ending[1] if ending else "en"


def asked_in_home(corpus: Path, keep: Path, weights: Path, **variables: str) -> list[dict]:
    with patch.dict(os.environ, variables, COPILOT_LD_LANGUAGE=language_of(corpus)):
        home = processed(corpus, keep)
        output = home / "candidates.json"
        run(home, [sys.executable, __file__, str(corpus), "--ask", str(output), str(weights)])
    return json.loads(output.read_text())


def report(name: str, rows: list[dict]) -> None:
    for kind in dict.fromkeys(row["set"] for row in rows):
        scores = [row["scores"] for row in rows if row["set"] == kind]
        columns = [[each[key] for each in scores if key in each] for key in COLUMNS]
        cells = "".join(f"{mean(column):10.3f}" if column else f"{'-':>10}" for column in columns)
        print(f"{f'{name}: {kind}':32}{len(scores):10}{cells}", flush=True)


def main(corpora: list[Path], keep: Path, only: str | None) -> None:
    stored = keep / "runs.json"
    if only != "measure":
        # In the tables, a row that holds the answer mostly does so by chance.
        fitted = [corpus for corpus in corpora if corpus.name != "tables"]
        # Every quote is given, to learn which of them are right.
        weights, always = json.loads(WEIGHTS_FILE.read_text()), keep / "always_sure.json"
        always.write_text(json.dumps({k: own | {"answering": {}} for k, own in weights.items()}))
        runs = {
            judge: {
                corpus.name: asked_in_home(corpus, keep, always, **switches)
                for corpus in fitted
                if judge != "verifier" or language_of(corpus) == "en"
            }
            for judge, switches in SWITCHES.items()
        }
        stored.write_text(json.dumps(runs))
        WEIGHTS_FILE.write_text(json.dumps(fit(runs), indent=2) + "\n")
    if only != "fit":
        runs, weights = json.loads(stored.read_text()), keep / "left_out.json"
        print(f"{'':32}" + "".join(f"{column:>10}" for column in ("questions", *COLUMNS)))
        for corpus in corpora:
            weights.write_text(json.dumps(fit(runs, without=corpus.name)))
            report(corpus.name, asked_in_home(corpus, keep, weights))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, default=Path("data/benchmarks"))
    parser.add_argument("--only", choices=("fit", "measure"))
    parser.add_argument("--ask", type=Path, nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.ask:
        file = options.ask[0].with_name("scores.pickle")
        scores = pickle.loads(file.read_bytes()) if file.is_file() else {}
        try:
            ask_all(options.corpora[0], *options.ask, scores)
        finally:
            file.write_bytes(pickle.dumps(scores))
    else:
        main([ROOT / "examples", *options.corpora], options.keep.resolve(), options.only)
