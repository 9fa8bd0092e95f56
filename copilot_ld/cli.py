"""The `copilot-ld` command, which is also `manage.py`."""

import sys

from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import execute_from_command_line

from copilot_ld import startup

NEED_NO_DATABASE = {"check", "extract", "help", "makemigrations", "version"}


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    try:
        if command in NEED_NO_DATABASE or {"-h", "--help", "--version"} & set(sys.argv):
            startup.load_django()
        else:
            startup.start()
        execute_from_command_line(sys.argv)
    except ValidationError as error:
        sys.exit("\n".join(error.messages))
    except ImproperlyConfigured as error:
        sys.exit(str(error))
