"""Who is reading. Every read of knowledge takes one of these."""

from dataclasses import dataclass

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied, ValidationError


@dataclass(frozen=True)
class Access:
    """Build one for each message or request, so that changes to the user take effect."""

    username: str = ""
    groups: frozenset[str] = frozenset()
    unrestricted: bool = False

    @classmethod
    def operator(cls) -> "Access":
        """Whoever runs commands on the machine, and so can read the files anyway."""
        return cls(unrestricted=True)

    @classmethod
    def everyone(cls) -> "Access":
        """Only what is open to all users."""
        return cls()

    @classmethod
    def for_user(cls, user: AbstractBaseUser | AnonymousUser) -> "Access":
        """Reads the account afresh, since `user` may have been loaded long ago."""
        rows = User.objects.filter(pk=user.pk or 0, is_active=True).values_list(
            "username", "is_superuser", "groups__name"
        )
        if not rows:
            raise PermissionDenied("This account is not active. Ask an administrator.")
        username, is_superuser, _ = rows[0]
        return cls(username, frozenset(group for *_, group in rows if group), is_superuser)

    @classmethod
    def for_option(cls, username: str | None) -> "Access":
        """The access that a command's `--user` option asks for."""
        return cls.operator() if username is None else cls.for_user(user_named(username))


def user_named(username: str) -> User:
    user = User.objects.filter(username=username).first()
    if user is None:
        raise ValidationError(f"There is no user {username!r}. Add one in the admin.")
    if not user.is_active:
        raise ValidationError(f"The user {username!r} is deactivated. Activate them in the admin.")
    return user
