"""The command line in a process of its own, where exit statuses and tracebacks show."""

import json
import socket
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from copilot_ld.version import VERSION

SHOW_SETTINGS = (
    "import json; from copilot_ld import settings as s; "
    "print(json.dumps([s.MODEL, s.PUBLIC_URL, s.CORS_ALLOWED_ORIGINS, s.BEHIND_PROXY]))"
)


def assert_explained(result, *words):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert result.stdout == ""
    for word in words:
        assert word in result.stderr


def settings_of(server):
    python = [server.program[0], "-c", SHOW_SETTINGS]
    return json.loads(subprocess.check_output(python, env=server.env))


def test_help_version_and_typos_leave_the_folder_empty(server):
    overview = server.run()
    assert "Serves the chat" in overview
    assert "startapp" not in overview
    assert server.run("--version") == f"{VERSION}\n"
    assert "--demo" in server.run("help", "serve")
    assert_explained(server.attempt("serv"), "Did you mean serve?")
    assert list(server.path.iterdir()) == []


def test_the_first_commands_make_one_private_database_and_key(server):
    together = [server.spawn("token", "list", stderr=subprocess.PIPE) for _ in range(2)]
    said = "".join(command.communicate()[1] for command in together)
    assert [command.returncode for command in together] == [0, 0], said
    database, key = server.path / "data/db.sqlite3", server.path / "data/secret-key"
    assert said.count(f"Creating a new database in {database}") == 1
    assert {stat.S_IMODE(file.stat().st_mode) for file in (database, key)} == {0o600}
    shown = server.python("from django.conf import settings; print(settings.SECRET_KEY)")
    assert shown.strip() == key.read_text()

    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "INSERT INTO django_migrations (app, name, applied) "
            "VALUES ('knowledge', '9999_future', '2100-01-01')"
        )
    assert_explained(server.attempt("token", "list"), "newer version")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COPILOT_LD_URL", "copilot.test"),
        ("COPILOT_LD_URL", "https://intranet.test/copilot"),
        ("COPILOT_LD_CORS_ORIGINS", "*"),
        ("COPILOT_LD_MESSAGES_PER_MINUTE", "many"),
        ("COPILOT_LD_LOG_FORMAT", "xml"),
        ("COPILOT_LD_BUCKET", "s3://docs/copilot"),
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/db"),
        ("DATABASE_URL", "postgres://me:hunter2#@127.0.0.1/db"),
        ("REDIS_URL", ":hunter2@127.0.0.1:6379"),
    ],
)
def test_a_bad_variable_is_named_and_its_password_is_not(server, name, value):
    server.env[name] = value
    result = server.attempt("token", "list")
    assert_explained(result, name)
    assert "hunter2" not in result.stderr


def test_the_env_file_is_read_as_people_save_it_and_the_environment_wins(server):
    server.write(
        ".env",
        "\ufeffCOPILOT_LD_URL = HTTPS://Copilot.test:443/\r\n"
        'export COPILOT_LD_CORS_ORIGINS="https://a.test/, chrome-extension://abc" # ours\r\n'
        "COPILOT_LD_MODEL=from-file\r\n",
    )
    server.env["COPILOT_LD_MODEL"] = "from-environment"
    origins = ["https://a.test", "chrome-extension://abc"]
    assert settings_of(server) == ["from-environment", "https://copilot.test", origins, True]


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        (".env", "COPILOT_LD_MODEL=x".encode("utf-16"), "Save it as UTF-8"),
        (".env", "# ours\nCOPILOT_LD_URL: https://a.test\n", "line 2"),
        ("data", "", "A file is in the way"),
        ("data/db.sqlite3", "not a database " * 100, "is damaged"),
    ],
    ids=["utf-16", "yaml", "file", "damaged"],
)
def test_a_broken_home_is_explained(server, file, content, words):
    server.write(file, content)
    assert_explained(server.attempt("token", "list"), words, str(server.path / file))


def test_an_argument_that_is_not_text_is_explained(server):
    assert_explained(server.attempt("token", "create", b"caf\xe9"), "not valid text")


def test_a_port_in_use_is_explained(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = server.attempt("serve", "--demo", "--port", str(port))
    assert_explained(result, f"127.0.0.1:{port}", "in use", "--port")
    assert not (server.path / "config").exists()


def test_a_worker_without_redis_is_explained(server):
    assert_explained(server.attempt("worker"), "Set REDIS_URL")


def test_doctor_goes_on_after_a_failure(server):
    server.write("data/db.sqlite3", "not a database " * 100)
    result = server.attempt("doctor")
    assert result.returncode == 1
    assert "FAIL  Database:" in result.stdout
    assert "ok    Home:" in result.stdout


def test_a_deployment_passes_djangos_checks(server):
    server.env["COPILOT_LD_URL"] = "https://copilot.test"
    assert "no issues (0 silenced)" in server.run("check", "--deploy", "--fail-level", "WARNING")
