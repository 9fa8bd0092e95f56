import pytest

from tests.support.traces import TRACE_ID, TRACEPARENT
from tracing.spans import content, trace_root

API, PAGE = f"/api/v1/traces/{TRACE_ID}", f"/traces/{TRACE_ID}/"


@pytest.fixture
def users(home, make_user):
    return {
        "ann": make_user("ann"),
        "bob": make_user("bob", is_staff=True),
        "root": make_user("root", is_staff=True, is_superuser=True),
    }


def ask(user, question):
    with trace_root("turn", owner_id=user and user.pk, traceparent=TRACEPARENT) as root:
        content(root, "copilot_ld.question", question)


def questions(response):
    return [span["attributes"]["copilot_ld.question"] for span in response.json()["spans"]]


@pytest.mark.parametrize("owner", ["ann", None])
def test_a_trace_is_for_its_owner_and_superusers(client, users, owner):
    ask(users.get(owner), "private words")
    assert client.get(API).status_code == 401
    assert client.get(PAGE).status_code == 302
    for name, user in users.items():
        client.force_login(user)
        allowed = name in (owner, "root")
        for url in (API, PAGE, f"{PAGE}?owner={owner or ''}", "/traces/", "/api/v1/traces"):
            assert ("private words" in client.get(url).text) == allowed, (name, url)
        assert client.get("/api/v1/traces").json()["count"] == allowed


def test_someone_elses_trace_answers_like_a_missing_one(client, users):
    client.force_login(users["bob"])
    before = client.get(API)
    ask(users["ann"], "private words")
    after = client.get(API)
    assert (after.status_code, after.json()) == (404, before.json())
    assert client.get(PAGE).status_code == client.get("/api/v1/traces/xyz").status_code == 404


def test_sending_someone_elses_trace_id_neither_reads_nor_adds(client, users, home):
    ask(users["ann"], "from ann")
    ask(users["bob"], "from bob")
    ask(users["ann"], "more from ann")

    for name, seen in (
        ("ann", ["from ann", "more from ann"]),
        ("bob", ["from bob"]),
        ("root", ["from ann", "more from ann"]),
    ):
        client.force_login(users[name])
        assert questions(client.get(API)) == seen
        assert ("kept apart" in client.get(PAGE).text) == (name == "root")
    assert questions(client.get(API, {"owner": "bob"})) == ["from bob"]
    assert len(home.json("trace", TRACE_ID, "--owner", "bob")["spans"]) == 1
    client.force_login(users["bob"])
    assert client.get(API, {"owner": "ann"}).status_code == 404
