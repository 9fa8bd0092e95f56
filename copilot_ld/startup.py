"""Makes Django and the home folder ready, for commands, servers and scripts alike."""

import os
import secrets
import shlex
import sys
from pathlib import Path

import django
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

SETTINGS_MODULE = "copilot_ld.settings"


def load_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
    if not apps.ready:
        django.setup()


def start() -> None:
    """Loads Django, creating the secret key and the database where they are missing."""
    from django.conf import settings

    load_django()
    settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.DATA_DIR / "setup.lock"):
        if not os.environ.get("COPILOT_LD_SECRET_KEY"):
            if not settings.SECRET_KEY_FILE.exists():
                settings.SECRET_KEY_FILE.touch(mode=0o600)
                settings.SECRET_KEY_FILE.write_text(secrets.token_urlsafe(50))
            settings.SECRET_KEY = settings.SECRET_KEY_FILE.read_text().strip()
        _migrate()


def program() -> str:
    """How the user starts this program, for the commands that messages suggest."""
    if Path(sys.argv[0]).name != "manage.py":
        return "copilot-ld"
    python = Path(sys.executable)
    if python.is_relative_to(Path.cwd()):
        python = python.relative_to(Path.cwd())
    return shlex.join([str(python), sys.argv[0]])


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if not executor.loader.applied_migrations:
        print(f"Creating a new database in {connection.settings_dict['NAME']}", file=sys.stderr)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False)
