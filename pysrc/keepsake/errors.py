"""Every error that Keepsake raises on purpose.

A message says what happened and what to do next. It never quotes memory text, because callers
log errors.
"""


class KeepsakeError(Exception):
    """The root of the tree."""


class InvalidInputError(KeepsakeError, ValueError):
    """A value that the caller can correct."""


class LimitError(InvalidInputError):
    """Input past a stated limit."""


class NotFoundError(KeepsakeError, LookupError):
    """The record does not exist, or the caller may not see it."""


class PrivacyError(KeepsakeError):
    """The privacy rules forbid this."""


class VaultError(KeepsakeError):
    """The vault cannot be opened or written."""


class LockedError(VaultError):
    """The vault was locked or closed."""


class WrongKeyError(VaultError):
    """The passphrase or recovery key does not open this vault."""


class DamagedError(VaultError):
    """Stored bytes were changed or lost."""


class KeyFileMissingError(VaultError):
    """The sealed records exist, but the file that holds their keys does not."""


class StorageError(VaultError):
    """The device refused a read or a write, as when its disk is full."""


class DocumentError(KeepsakeError):
    """A file cannot be imported. `cause` is a short, stable name for why."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class ServiceError(KeepsakeError):
    """A gateway, relay, model or chat server failed."""


class TokenError(ServiceError):
    """A server needs a token, and has none or a wrong one."""


class PausedError(TokenError):
    """The token is known, but the user has paused its assistant."""


class UnreachableError(ServiceError):
    """No answer came, or the connection broke."""
