"""Makes Django and the home folder ready, for commands, servers and scripts alike."""

import os
import secrets
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

SETTINGS_MODULE = "copilot_ld.settings"
# Any number that no other advisory lock in the database uses.
MIGRATION_LOCK = 0x636C645F6D6967


def load_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
    if not apps.ready:
        django.setup()


def start() -> None:
    """Loads Django, creating the secret key and the database where they are missing."""
    load_django()
    try:
        settings.DATA_DIR.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise ImproperlyConfigured(
            f"A file is in the way of the folder {settings.DATA_DIR}. "
            "Move it, or set COPILOT_LD_HOME to another folder."
        ) from None
    with FileLock(settings.DATA_DIR / "setup.lock"):
        if not os.environ.get("COPILOT_LD_SECRET_KEY", "").strip():
            settings.SECRET_KEY = _secret_key(settings.DATA_DIR / "secret-key")
        with _database_to_ourselves():
            _migrate()


def program() -> str:
    """How the user starts this program, for the commands that messages suggest."""
    if Path(sys.argv[0]).name != "manage.py":
        return "copilot-ld"
    python = Path(sys.executable)
    if python.is_relative_to(Path.cwd()):
        python = python.relative_to(Path.cwd())
    return shlex.join([str(python), sys.argv[0]])


def _secret_key(file: Path) -> str:
    if not file.exists() or not file.read_text().strip():
        file.touch(mode=0o600)
        file.write_text(secrets.token_urlsafe(50))
    return file.read_text().strip()


@contextmanager
def _database_to_ourselves() -> Iterator[None]:
    """Machines that start together must not all migrate one PostgreSQL database."""
    if connection.vendor != "postgresql":
        file = Path(connection.settings_dict["NAME"])
        if not file.exists():
            # It holds conversations and restricted knowledge.
            file.touch(mode=0o600)
        yield
        return
    import psycopg

    # Not from the pool, which would report a wrong password as a timeout.
    with connection.wrap_database_errors:
        own = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    with own:
        own.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        yield


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if not loader.applied_migrations:
        print(f"Creating a new database in {connection.settings_dict['NAME']}", file=sys.stderr)
    if any(
        app in loader.migrated_apps and (app, name) not in loader.disk_migrations
        for app, name in loader.applied_migrations
    ):
        raise ImproperlyConfigured(
            "A newer version of Copilot-LD has used this database. Upgrade, or restore a backup."
        )
    if executor.migration_plan(loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False)
