"""The environment variables that name the vault or carry a secret."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

HOME = "KEEPSAKE_HOME"
PASSPHRASE = "KEEPSAKE_PASSPHRASE"
NEW_PASSPHRASE = "KEEPSAKE_NEW_PASSPHRASE"
BACKUP_PASSPHRASE = "KEEPSAKE_BACKUP_PASSPHRASE"
RECOVERY_KEY = "KEEPSAKE_RECOVERY_KEY"
UPSTREAM_KEY = "KEEPSAKE_UPSTREAM_KEY"

SECRETS = (PASSPHRASE, NEW_PASSPHRASE, BACKUP_PASSPHRASE, RECOVERY_KEY, UPSTREAM_KEY)


def given(variable: str) -> str | None:
    return os.environ.get(variable) or None


def home() -> Path:
    """The vault's folder."""
    if named := given(HOME):
        return Path(named).expanduser().resolve()
    # Importing platformdirs takes two Python starts, and a hook has five in all.
    if sys.platform in ("linux", "darwin") and not given("XDG_DATA_HOME"):
        data = ".local/share" if sys.platform == "linux" else "Library/Application Support"
        return Path.home() / data / "keepsake"
    from platformdirs import user_data_path

    return user_data_path("keepsake", False)


def without_secrets(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in SECRETS}
