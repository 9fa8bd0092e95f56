"""A small installation with one of everything, and ways to take its bundle apart."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from tests.support.pages import Link, item, page

TOOLS = Path(__file__).resolve().parents[2] / "examples" / "tools"
POLICIES = "policies: [{name: hr-only, sources: ['hr/**'], allow: {groups: [hr]}}]\n"
AGENT = """---
description: Computes checksums.
tools: [sha256_hash]
handoffs:
  - {label: polish, agent: editor, prompt: Polish it.}
---
You compute checksums.
"""


def fill(home):
    address = item("PostalAddress", addressLocality="Tromsø")
    ada = item("Person", "ada", name="Ada Berg", worksFor=Link("mill"), address=address)
    home.add("people.html", page(ada, item("Organization", "mill", name="The Mill")))
    home.add("hr/lønn.html", page(item("Person", "ada", description="Her salary is 84000.")))
    home.add("notes.md", "# Tea\n\nOolong is brewed at 90 degrees.\n")
    home.write("config/policies.yml", POLICIES)
    home.write("config/agents/hasher.agent.md", AGENT)
    home.write("config/tools.yml", (TOOLS / "tools.yml").read_text())
    home.write("tools/hash.proto", (TOOLS / "hash.proto").read_text())


def members(file):
    with tarfile.open(file) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def repack(file, contents, extra=(), *, reseal=False):
    """With `reseal`, the manifest's checksums are made to match."""
    if reseal:
        manifest = json.loads(contents.pop("manifest.json"))
        manifest["checksums"] = {n: hashlib.sha256(c).hexdigest() for n, c in contents.items()}
        contents["manifest.json"] = json.dumps(manifest).encode()
    with tarfile.open(file, "w:gz") as tar:
        for name, content in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        for member in extra:
            tar.addfile(member)
