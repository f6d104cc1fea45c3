"""Which files of a folder are never read: hidden ones, those that git ignores, and keys."""

import re
from contextlib import suppress
from fnmatch import translate
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from keepsake.errors import DocumentError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"
MAX_IGNORE_BYTES = 256 * 1024
# A pattern backtracks once more for each star in one name. Real ones have up to three.
_MAX_STARS = 4

HIDDEN = "Hidden"
IGNORED = "Ignored by git"
KEY = "Holds keys or passwords"
LINK = "A link or special file, which is not followed"

_SYSTEM_NAMES = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_KEY_NAMES = """
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
    *.kdbx *.keychain *.keychain-db *.gpg *.pgp *.ovpn *.env *.tfstate *.tfvars _netrc kubeconfig
    credentials credentials.json credentials.csv client_secret*.json secrets.json secrets.toml
    secrets.yml secrets.yaml keepsake-recovery-key*
"""
_KEY_NAME = re.compile("|".join(map(translate, _KEY_NAMES.split())), re.IGNORECASE)
# A note that quotes a key among other text is read, and the key is masked.
_KEY_CONTENT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:#.*+\s++){0,9}"
    rb"(?:-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-"
    rb'|\{\s*+"type":\s*+"service_account")'
)


def is_key(data: bytes) -> bool:
    return _KEY_CONTENT.match(data) is not None


class SkipRules:
    """Paths have forward slashes. Ask about a folder before what is in it."""

    def __init__(self) -> None:
        self._ignored: dict[str, GitIgnoreSpec] = {}

    def add_ignore_file(self, folder: str, data: bytes) -> None:
        from pathspec import GitIgnoreSpec

        lines = data.decode("utf-8-sig", errors="replace").splitlines()
        rules = [line for line in lines if not line.startswith("#")]
        if len(data) > MAX_IGNORE_BYTES or any(map(_is_too_slow, rules)):
            raise DocumentError(
                "too-large",
                f"A {IGNORE_FILE} in this folder is too long or too intricate to follow. "
                "Import a copy of the folder with only the files that you want.",
            )
        spec = self._ignored.get(folder) or GitIgnoreSpec([])
        usable = [*spec.patterns]
        for rule in rules:
            # Git too passes over a pattern that is not valid.
            with suppress(ValueError, re.error):
                usable += GitIgnoreSpec.from_lines([rule], backend="simple").patterns
        self._ignored[folder] = GitIgnoreSpec(usable, backend="simple")

    def reason(self, path: str, *, is_folder: bool = False) -> str | None:
        name = basename(path)
        if name.startswith((".", "~$")) or name.casefold() in _SYSTEM_NAMES:
            return HIDDEN
        if not is_folder and _KEY_NAME.match(name):
            return KEY
        return IGNORED if self._ignored and self._is_ignored(path, is_folder) else None

    def _is_ignored(self, path: str, is_folder: bool) -> bool:
        """The nearest ignore file that mentions a path decides."""
        folder = path
        while folder:
            folder = dirname(folder)
            if spec := self._ignored.get(folder):
                within = path.removeprefix(folder).lstrip("/") + ("/" if is_folder else "")
                if (is_ignored := spec.check_file(within).include) is not None:
                    return is_ignored
        return False


def _is_too_slow(rule: str) -> bool:
    names = rule.split("/")
    stars = (len(re.findall(r"\*+", name)) for name in names)
    return max(stars) > _MAX_STARS or names.count("**") > _MAX_STARS
