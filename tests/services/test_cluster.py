import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.services.cluster import (
    FILES,
    Worker,
    assert_followed_across_servers,
    assert_up_to_date,
    finish,
)
from tests.support import editions
from tests.support.scripted_model import Hold, say
from tests.support.server import PATIENCE, wait_until
from tests.support.sockets import ask, open_socket, read_until, saved, saved_texts, send

pytestmark = pytest.mark.services


def test_doctor_finds_every_service(cluster):
    report = cluster.operator.run("doctor")
    for words in ("Database: PostgreSQL", "Redis", "Bucket", "Workers", "Vector index: Matches"):
        assert f"ok    {words}" in report


def test_a_sign_in_and_a_pushed_file_hold_on_both_servers(cluster):
    here, there = cluster.apis
    browser = cluster.servers[0].sign_in("ana")
    assert browser.get(f"{cluster.servers[1].url}/accounts/keys/").status_code == 200

    path = "/api/v1/sources/notes/Zürich office.md"
    here.put(path, content="# Parking\n\nThe garage code is kumquat.").raise_for_status()
    there.post("/api/v1/process").raise_for_status()
    wait_until(lambda: "kumquat" in here.get("/api/v1/search?q=garage code").text)
    there.delete(path).raise_for_status()
    assert "kumquat" not in here.get("/api/v1/search?q=garage code").text


def test_workers_share_a_run_and_one_is_killed_midway(cluster):
    cluster.publish(FILES)
    before = [worker.prepared for worker in cluster.workers]
    run = cluster.spawn_process()
    wait_until(lambda: cluster.workers[0].prepared > before[0] or run.poll() is not None)
    cluster.workers[0].kill()
    editions.wait_for(cluster.apis[0], cluster.edition, FILES, run)
    report, _ = finish(run)
    assert (report["changed"], report["embedded"]) == (FILES, FILES * editions.ITEMS)
    assert all(w.prepared > count for w, count in zip(cluster.workers, before, strict=True))
    assert_up_to_date(cluster)

    # What the workers made is what a run makes alone.
    def knowledge():
        search = cluster.apis[0].get("/api/v1/search?q=sturdy model&limit=200").json()["results"]
        return sorted(cluster.operator.run("graph", "export").splitlines()), search[0]["score"]

    shared = knowledge()
    cluster.operator.env["REDIS_URL"] = ""
    cluster.operator.process("--rebuild")
    cluster.operator.env["REDIS_URL"] = cluster.env["REDIS_URL"]
    assert knowledge() == shared


def test_workers_that_outlive_a_killed_run_change_nothing(cluster):
    cluster.publish(FILES)
    before = cluster.workers[0].prepared
    with cluster.spawn_process() as run:
        wait_until(lambda: cluster.workers[0].prepared > before or run.poll() is not None)
        for worker in cluster.workers:
            worker.daphne.send_signal(signal.SIGSTOP)
        run.kill()
    try:
        assert len(editions.seen(cluster.apis[0])) == FILES
        cluster.publish(FILES)
        runs = [cluster.spawn_process(), cluster.spawn_process()]
        assert sorted(finish(run)[0]["changed"] for run in runs) == [0, FILES]
    finally:
        for worker in cluster.workers:
            worker.daphne.send_signal(signal.SIGCONT)
    assert [worker.stop() for worker in cluster.workers] == [0, 0]
    assert_up_to_date(cluster)


def test_a_worker_with_another_setup_is_not_trusted(cluster, tmp_path):
    for worker in cluster.workers:
        worker.daphne.send_signal(signal.SIGINT)
    assert [worker.daphne.wait(PATIENCE) for worker in cluster.workers] == [0, 0]
    with Worker(tmp_path, {**cluster.env, "COPILOT_LD_BUCKET": ""}) as stranger:
        cluster.publish(FILES)
        _, warnings = finish(cluster.spawn_process())
        assert stranger.prepared == 0
    assert "has another knowledge folder or bucket" in warnings
    assert_up_to_date(cluster)


def test_an_answer_is_followed_and_stopped_from_the_other_server(cluster):
    assert_followed_across_servers(cluster)


def test_a_server_is_killed_midway_and_the_other_goes_on(cluster):
    cluster.model.script(say("Half an answer ", Hold()), "A whole one.")
    survivor = cluster.apis[1]
    with open_socket(cluster.servers[0], cluster.key) as chat:
        send(chat, "message", text="Well?")
        conversation = read_until(chat, "start")[-1]["conversation"]
        wait_until(lambda: saved_texts(survivor, conversation)[-1] == "Half an answer")
        cluster.servers[0].kill()
    with open_socket(cluster.servers[1], cluster.key) as chat:
        send(chat, "resume", conversation=conversation)
        assert read_until(chat)[-1]["type"] == "idle"
        assert not saved(survivor, conversation)["answering"]
        assert ask(chat, "Again?", conversation=conversation)[-1]["type"] == "done"
    expected = ["Well?", "Half an answer", "Again?", "A whole one."]
    assert saved_texts(survivor, conversation) == expected


def test_more_answers_at_once_than_database_connections(cluster):
    holds = [Hold() for _ in range(50)]
    cluster.model.script(*(say("Slow", hold, " answer.") for hold in holds))

    def chat(number):
        body = {"message": "Well?", "stream": number % 2 == 0}
        return cluster.apis[0].post("/api/v1/chat", json=body).raise_for_status().text

    with ThreadPoolExecutor(len(holds)) as pool, ExitStack() as releases:
        replies = pool.map(chat, range(len(holds)))
        for hold in holds:
            releases.callback(hold.release)
        for hold in holds:
            hold.wait()
    assert all("Slow answer." in reply for reply in replies)


def test_sign_in_attempts_are_counted_across_servers(cluster):
    statuses = []
    for attempt in range(11):
        client = cluster.servers[attempt % 2].client()
        client.get("/accounts/login/")
        form = {"username": "nobody", "csrfmiddlewaretoken": client.cookies["csrftoken"]}
        statuses.append(client.post("/accounts/login/", data=form).status_code)
    assert statuses == [200] * 10 + [429]
