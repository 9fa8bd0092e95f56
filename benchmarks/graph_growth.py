"""How graph reads, and answers about a site-wide publisher, grow from 1x to 10x the knowledge.

usage: python benchmarks/graph_growth.py [--people 10000] [--pages 500] [--keep FOLDER]
Times are CPU time, the best of three after a first run. Memory is Python's peak during one read.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from homes import run

SITE = "https://site.example/"
PEOPLE_PER_FILE = 5000
ONE_STEP = {"type": "Person", "where": [{"path": "memberOf", "value": "Team 7"}]}
QUERIES = {
    "one step": ONE_STEP,
    "two steps through teams": {
        "type": "Person",
        "where": [{"path": "memberOf/^memberOf", "value": "Person 7"}],
    },
    "sorted through a hub": {"type": "Person", "order": "worksFor/^worksFor"},
    "grouped and summed": {
        "type": "Person",
        "group_by": "memberOf",
        "aggregate": {"op": "sum", "path": "height"},
    },
}
QUESTIONS = ["What is the address of Quillmark Press?", "When does item 12 ship?"]


def store_people(count: int) -> None:
    """Each is in two of ten teams, and all work for one company."""
    from knowledge.ingest import store
    from knowledge.ingest.content import Content
    from knowledge.rdf.triples import RDF_TYPE, SCHEMA, Extraction, Triple

    def entity(name: str, kind: str, *links: tuple[str, str]) -> list[Triple]:
        iri = SITE + name.replace(" ", "-")
        return [
            Triple(iri, RDF_TYPE, SCHEMA + kind, True),
            Triple(iri, SCHEMA + "name", name),
            Triple(iri, SCHEMA + "height", str(rng.randrange(150, 200))),
            *(Triple(iri, SCHEMA + link, SITE + target, True) for link, target in links),
        ]

    rng = random.Random(1)
    groups = ["Company", *(f"Team {n}" for n in range(10))]
    files = {"teams.nt": [triple for name in groups for triple in entity(name, "Organization")]}
    for n in range(count):
        teams = [("memberOf", f"Team-{team}") for team in rng.sample(range(10), 2)]
        person = entity(f"Person {n}", "Person", ("worksFor", "Company"), *teams)
        files.setdefault(f"people-{n // PEOPLE_PER_FILE}.nt", []).extend(person)
    for path, triples in files.items():
        store.store(Content(path, "", Extraction(triples)))


def store_site(pages: int) -> None:
    """Every page repeats the publisher, with a logo and an address that have no identifier."""
    from knowledge.indexing import update
    from knowledge.ingest import pipeline, store
    from knowledge.ingest.content import Naming, read_content
    from knowledge.ingest.progress import Progress

    publisher = {
        "@id": SITE + "#publisher",
        "@type": "Organization",
        "name": "Quillmark Press",
        "logo": {"@type": "ImageObject", "url": SITE + "logo.png", "width": 600},
        "address": {"@type": "PostalAddress", "streetAddress": "4 Mill Lane", "postalCode": "LA9"},
    }
    contents = []
    for n in range(pages):
        article = {"@context": "https://schema.org", "@id": f"{SITE}{n}", "@type": "Article"}
        article |= {"headline": f"Topic {n}", "articleBody": f"Item {n} ships in {n % 9} days."}
        page = json.dumps(article | {"publisher": publisher}).encode()
        contents.append(read_content(f"site/{n}.jsonld", page, "", Naming()))
    update.adopt_embedding_model(Progress())
    vectors = pipeline.embed_texts(p.searched for each in contents for p in each.passages)
    for content in contents:
        content.vectors = vectors
        store.store(content)
    update.update_indexes(Progress())


def measured(read, repeats: int = 3) -> dict[str, float]:
    def milliseconds() -> float:
        started = time.process_time()
        read()
        return (time.process_time() - started) * 1000

    first, *later = (milliseconds() for _ in range(1 + repeats))
    tracemalloc.start()
    read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {"first ms": first, "ms": min(later), "MB": peak / 2**20}


def measure_graph() -> dict[str, dict[str, float]]:
    from knowledge import graph
    from knowledge.access import Access

    access = Access.operator()
    figures = {"one row of a pattern": measured(lambda: graph.pattern(access, limit=1))}
    for name, query in QUERIES.items():
        figures[name] = measured(lambda query=query: graph.query(access, graph.parse_query(query)))
    figures["export"] = measured(lambda: sum(1 for _ in graph.export(access)), repeats=1)
    return figures


def measure_site() -> dict[str, dict[str, float]]:
    from django.contrib.auth.models import User
    from django.test import Client

    from conversations.models import Message

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="reader")[0])

    def ask(question: str) -> str:
        reply = client.post("/api/v1/chat", {"message": question}, "application/json")
        assert reply.status_code == 200, reply.text
        assert reply.json()["answered"], reply.text
        return reply.json()["conversation"]

    def entity_page() -> bytes:
        return client.get("/explorer/entity/", {"iri": SITE + "#publisher"}).content

    figures = {}
    for question in QUESTIONS:
        figures[question] = measured(lambda question=question: ask(question))
        stored = list(Message.objects.filter(conversation=ask(question)).values())
        figures[question]["KB"] = len(json.dumps(stored, default=str)) / 1024
    figures["the publisher's page"] = measured(entity_page) | {"KB": len(entity_page()) / 1024}
    return figures


def inside(kind: str, size: int) -> None:
    """Runs in the home's own process."""
    from copilot_ld import startup

    startup.start()
    from knowledge.models import Source

    if not Source.objects.exists():
        (store_people if kind == "people" else store_site)(size)
    else:
        print(json.dumps(measure_graph() if kind == "people" else measure_site()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=10_000, help="at 1x; 0 to skip")
    parser.add_argument("--pages", type=int, default=500, help="at 1x; 0 to skip")
    parser.add_argument("--keep", type=Path, help="reuse the homes in this folder")
    options = parser.parse_args()
    # The reranker's cost is the same at any size, and would hide the rest.
    os.environ["COPILOT_LD_RERANK_MODEL"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        for kind, base in (("people", options.people), ("pages", options.pages)):
            for size in (base, base * 10) if base else ():
                home = (options.keep or Path(scratch)) / f"{kind}-{size}"
                command = [sys.executable, __file__, "--inside", kind, str(size)]
                if not home.exists():
                    run(home, command)
                print(f"{size:,} {kind}")
                for name, figures in json.loads(run(home, command).output).items():
                    shown = ", ".join(f"{value:,.1f} {unit}" for unit, value in figures.items())
                    print(f"  {name}: {shown}", flush=True)


if __name__ == "__main__":
    inside(sys.argv[2], int(sys.argv[3])) if "--inside" in sys.argv else main()
