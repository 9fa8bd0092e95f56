import json
import os
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("openapi.json")


def test_the_api_is_as_published(client, make_user):
    """Scripts depend on it. After a change that only adds, run `make snapshot`."""
    client.force_login(make_user("ana"))
    document = client.get("/api/v1/openapi.json").json()
    for operation in (each for path in document["paths"].values() for each in path.values()):
        # Python's own phrases for some statuses differ between its versions.
        for response in operation["responses"].values():
            response.pop("description")
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(json.dumps(document, indent=1, sort_keys=True) + "\n")
    assert document == json.loads(SNAPSHOT.read_text())
