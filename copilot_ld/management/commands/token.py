from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand

from copilot_ld.auth.keys import PREFIX_LENGTH, create_key
from copilot_ld.models.keys import ApiKey
from knowledge.access import user_named


class Command(BaseCommand):
    help = "Creates, lists and revokes API keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new key that acts as a user")
        create.add_argument("username")
        create.add_argument("--name", default="", help="what the key is for")
        listing = actions.add_parser("list", help="show the keys of everyone, or of one user")
        listing.add_argument("username", nargs="?")
        revoke = actions.add_parser("revoke", help="make a key stop working")
        revoke.add_argument("key", help="the key, or its start as `token list` shows it")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "create":
            self.stdout.write(create_key(user_named(options["username"]), options["name"]))
        elif action == "list":
            self._list(options["username"])
        else:
            self._revoke(options["key"])

    def _list(self, username: str | None) -> None:
        keys = ApiKey.objects.select_related("user")
        if username:
            keys = keys.filter(user__username=username)
        for key in keys:
            used = f"used {key.last_used:%Y-%m-%d}" if key.last_used else "never used"
            columns = [key.prefix, key.user.username, f"made {key.created:%Y-%m-%d}", used]
            self.stdout.write("\t".join([*columns, key.name]).rstrip())
        if not keys:
            self.stderr.write("There are no keys. Make one with `token create USERNAME`.", str)

    def _revoke(self, start: str) -> None:
        prefix = start.strip()[:PREFIX_LENGTH]
        key = ApiKey.objects.filter(prefix=prefix).first()
        if key is None:
            raise ValidationError(f"There is no key {prefix!r}. `token list` shows them all.")
        self.stdout.write(f"Revoked {key.prefix}, a key of {key.user}.")
        key.delete()
