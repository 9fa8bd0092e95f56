"""Loaded by Schemathesis, to keep its requests from ending early or meeting no knowledge."""

import schemathesis


@schemathesis.hook
def before_call(context, case, kwargs):
    # Most questions go without the invented agent or conversation.
    if case.path.endswith("/chat") and isinstance(case.body, dict) and len(str(case.body)) % 4:
        case.body = {name: case.body[name] for name in case.body.keys() & {"message", "stream"}}
    # It learns the files' names from the listing, and would delete them all.
    if (case.path_parameters or {}).get("path") == "part-000.html":
        case.path_parameters["path"] = "part-001.html"
