"""Knowledge in numbered editions, in which half an update of a file is plain to see."""

from collections import defaultdict

from tests.support.pages import item, page
from tests.support.server import wait_until

ITEMS = 5


def pages(edition, files):
    return {
        f"part-{file:03}.html": page(
            *(
                item(
                    "Product",
                    f"{file}/{n}",
                    name=f"Gadget {file}x{n}",
                    description=f"Model {file}x{n} in edition {edition}. " + "It is sturdy. " * 8,
                    version=f"edition {edition}",
                )
                for n in range(ITEMS)
            )
        )
        for file in range(files)
    }


def write(server, edition, files):
    for name, content in pages(edition, files).items():
        server.add(name, content)


def seen(client):
    """Each file's edition, as a reader sees it now. Fails on a file that is half there."""
    query = {"predicate": "version", "limit": 10_000}
    facts = client.get("/api/v1/graph/pattern", params=query).raise_for_status().json()["results"]
    by_file = defaultdict(list)
    for fact in facts:
        by_file[fact["subject"].split("/")[-2]].append(int(fact["value"].split()[-1]))
    for file, editions in by_file.items():
        assert editions == [editions[0]] * ITEMS, f"File {file} is half updated: {editions}"
    return [editions[0] for editions in by_file.values()]


def wait_for(client, edition, files, run):
    """Reads without a pause until that many files are in this edition, or the run has ended."""
    wait_until(lambda: seen(client).count(edition) >= files or run.poll() is not None)


def assert_findable(client, edition, file=1):
    found = client.get("/api/v1/search", params={"q": f"Gadget {file}x2"}).raise_for_status()
    assert f"Model {file}x2 in edition {edition}." in found.json()["results"][0]["text"]
