import json, os


class P(dict):
    __getattr__ = dict.__getitem__


T = P(json.loads(os.environ.get("T", "{}")))


def t(name, default):
    return T.get(name, default)
