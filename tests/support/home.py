import io
import json
from dataclasses import dataclass
from pathlib import Path

from django.core.management import call_command


@dataclass
class Home:
    """A home folder whose commands run in the test's own process."""

    path: Path
    stderr: str = ""

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def add(self, name, content):
        return self.write(f"data/knowledge/{name}", content)

    def run(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        try:
            call_command(*arguments, stdout=out, stderr=err)
        finally:
            self.stderr = err.getvalue()
        return out.getvalue()

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def process(self, *arguments):
        return self.json("process", *arguments)
