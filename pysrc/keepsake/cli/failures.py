"""Exit codes, as docs/reference/commands.md lists them."""

from enum import IntEnum

from keepsake import errors


class Exit(IntEnum):
    FAILED = 1
    INVALID = 2
    NOT_FOUND = 3
    LOCKED = 4
    FORBIDDEN = 5
    VAULT = 6
    UNREACHABLE = 7
    DECLINED = 8
    INTERRUPTED = 130


class DeclinedError(errors.KeepsakeError):
    """The user was asked, and did not say yes."""


_CODES: dict[type, Exit] = {
    errors.KeepsakeError: Exit.FAILED,
    errors.InvalidInputError: Exit.INVALID,
    errors.DocumentError: Exit.INVALID,
    errors.NotFoundError: Exit.NOT_FOUND,
    errors.WrongKeyError: Exit.LOCKED,
    errors.LockedError: Exit.LOCKED,
    errors.PrivacyError: Exit.FORBIDDEN,
    errors.VaultError: Exit.VAULT,
    errors.UnreachableError: Exit.UNREACHABLE,
    DeclinedError: Exit.DECLINED,
}


def exit_code(error: errors.KeepsakeError) -> Exit:
    """The exit code of the error's nearest base class that has one."""
    return next(_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)
