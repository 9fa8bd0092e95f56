"""A client for /ws/chat/ on a real server."""

import json

from websockets.sync.client import connect

from tests.support.server import PATIENCE

LAST = ("done", "error", "idle")


def open_socket(server, key=None, **headers):
    if key:
        headers["Authorization"] = f"Bearer {key}"
    return connect(server.ws_url, additional_headers=headers, open_timeout=PATIENCE, proxy=None)


def send(chat, type, **fields):
    chat.send(json.dumps({"type": type, **fields}))


def read_until(chat, *types):
    """Every event up to the first of these types, or to the turn's last."""
    events = [json.loads(chat.recv(PATIENCE))]
    while events[-1]["type"] not in (*types, *LAST):
        events.append(json.loads(chat.recv(PATIENCE)))
    return events


def ask(chat, text, **fields):
    send(chat, "message", text=text, **fields)
    return read_until(chat)


def saved(client, conversation):
    return client.get(f"/api/v1/conversations/{conversation}").raise_for_status().json()


def saved_texts(client, conversation):
    return [message["text"].strip() for message in saved(client, conversation)["messages"]]
