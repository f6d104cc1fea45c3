"""The repository around a folder, and the file in which its project's memory is shared."""

import os
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from keepsake.assistants.environment import without_secrets
from keepsake.errors import InvalidInputError, LimitError
from keepsake.exchange.shared_file import MAX_SHARED_BYTES, SHARED_FILE
from keepsake.model.records import Repository
from keepsake.model.validation import MAX_NAME_LENGTH

# Leaves room for the number that tells two projects of one name apart.
_LONGEST_NAME = MAX_NAME_LENGTH // 2
_URL = re.compile(r"[a-z+]+://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+)?/(?P<path>.+)", re.I)
_SCP_ADDRESS = re.compile(r"(?:[^/@]*@)?(?P<host>[^/:]{2,}):(?!//)/?(?P<path>.+)")


@dataclass(frozen=True)
class Checkout:
    top: Path
    repository: Repository

    def read_shared(self) -> bytes | None:
        path = self._shared_path()
        if not path.is_file():
            return None
        if path.stat().st_size > MAX_SHARED_BYTES:
            raise LimitError(f"It is over {MAX_SHARED_BYTES >> 20} MB. Use `keepsake import`.")
        return path.read_bytes()

    def write_shared(self, data: bytes) -> Path:
        path = self._shared_path()
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
        return path

    def _shared_path(self) -> Path:
        path = self.top / SHARED_FILE
        # A repository can hold links, and must not choose which file is read or overwritten.
        if path.is_symlink() or path.parent.is_symlink():
            raise InvalidInputError(f"{SHARED_FILE} is behind a link. Remove the link.")
        return path


def find_checkout(
    folder: Path, environment: Mapping[str, str] = os.environ, *, earlier: Checkout | None = None
) -> Checkout | None:
    """None outside a repository, and where git is not installed.

    An `earlier` result for the folder saves walking its history, if that is still the same one.
    """
    git = partial(_git, folder, without_secrets(environment))
    wanted = ("--show-toplevel", "--git-common-dir", "--is-shallow-repository")
    try:
        top, common, shallow = git("rev-parse", *wanted)
    except ValueError:
        return None
    home = _without_git_suffix((folder / common).resolve().as_posix())
    origin = "".join(git("config", "--get", "remote.origin.url"))
    origin = origin and _comparable(origin, Path(home))
    name = (origin or home).rpartition("/")[2][:_LONGEST_NAME].strip() or "Project"
    known = earlier.repository.roots if earlier else ()
    if known and git("rev-list", "--no-walk", *known, "--"):
        roots = known
    else:
        roots = () if shallow == "true" else _first_commits(git)
    return Checkout(Path(top), Repository(name, home, roots, origin))


def _first_commits(git: Callable[..., list[str]]) -> tuple[str, ...]:
    """The root commits, by first parents only, so that merged-in histories do not count."""
    options = ("--max-parents=0", "--first-parent", "--ignore-missing")
    return tuple(sorted(git("rev-list", *options, "--branches", "HEAD", "--")))


def _comparable(origin: str, home: Path) -> str:
    """A remote's address, the same for HTTPS and SSH and free of any credentials."""
    if address := _URL.fullmatch(origin) or _SCP_ADDRESS.fullmatch(origin):
        return _without_git_suffix(f"{address['host'].lower()}/{address['path']}")
    return _without_git_suffix((home / origin.removeprefix("file://")).resolve().as_posix())


def _without_git_suffix(location: str) -> str:
    return location.rstrip("/").removesuffix(".git").rstrip("/")


def _git(folder: Path, environment: dict[str, str], *arguments: str) -> list[str]:
    """The lines that git prints, or none if it fails."""
    try:
        result = subprocess.run(
            ["git", "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
        )
    except FileNotFoundError:
        return []
    return result.stdout.splitlines() if result.returncode == 0 else []
