"""Each client: where its settings are, and what Keepsake adds to them."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from keepsake.assistants.clients.json_text import JsonDialect
from keepsake.assistants.hooks.contracts import CLIENT_SECONDS


@dataclass(frozen=True)
class ClientApp:
    name: str
    title: str
    locate: Callable[[], Path]
    next_step: str
    dialect: JsonDialect = field(default_factory=JsonDialect)
    servers_key: str | None = None
    """Where it lists MCP servers, if it has no hooks."""
    timeout: int = CLIENT_SECONDS
    windows_prefix: str = "& "
    """PowerShell needs this to run a quoted path."""
    reads_byte_order_mark: bool = True
    off_switch: tuple[tuple[str, ...], bool] | None = None
    """A setting, and the value of it that stops every hook."""

    def hook_words(self, home: Path) -> list[str]:
        """A hook's command, with full paths, since clients strip the environment."""
        return [*_keepsake(), "hook", self.name, "--home", str(home)]

    def server_words(self, home: Path) -> list[str]:
        return [*_keepsake(), "mcp", "--assistant", self.name, "--home", str(home)]

    def hook_command(self, home: Path) -> str:
        words = self.hook_words(home)
        if sys.platform != "win32":
            # Once Keepsake is uninstalled, Gemini CLI would take the shell's failure for a refusal.
            return f"{shlex.join(words)} || true"
        # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
        words = [word.replace("\\", "/") for word in words]
        line = " ".join(word if re.fullmatch(r"[\w:/.-]+", word) else f'"{word}"' for word in words)
        return self.windows_prefix + line if line.startswith('"') else line

    def is_own_hook(self, command: object) -> bool:
        """Also one that was written by hand, or by an installation that has moved."""
        pattern = rf"""keepsake(\.exe)?["']? hook {self.name}(?![\w-])"""
        return isinstance(command, str) and bool(re.search(pattern, command))


def _keepsake() -> list[str]:
    """The command that runs Keepsake, the same under each of Python's names."""
    python = Path(sys.executable)
    plain = python.with_name("python")
    is_alias = sys.prefix != sys.base_prefix and plain.exists()
    # -P keeps the working folder, which is someone's repository, off the import path.
    return [str(plain if is_alias else python), "-P", "-m", "keepsake"]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _application_settings() -> Path:
    """Where an Electron application keeps its folder."""
    if sys.platform == "win32":
        return _folder("APPDATA", Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _claude_desktop_settings() -> Path:
    folder = _application_settings() / "Claude"
    if sys.platform == "win32":
        # The Store's build reads a private copy of that folder.
        packages = _folder("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
        folder = next(packages.glob("Claude_*/LocalCache/Roaming/Claude"), folder)
    return folder / "claude_desktop_config.json"


_APPS = (
    ClientApp(
        "claude-code",
        "Claude Code",
        lambda: _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json",
        "Start a new session in Claude Code.",
        windows_prefix="",
        off_switch=(("disableAllHooks",), True),
    ),
    ClientApp(
        "codex",
        "Codex",
        lambda: _folder("CODEX_HOME", Path.home() / ".codex") / "hooks.json",
        "Start Codex, and trust Keepsake's hooks under /hooks. It skips them until you do.",
        reads_byte_order_mark=False,
    ),
    ClientApp(
        "gemini",
        "Gemini CLI",
        lambda: _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini/settings.json",
        "Start a new session in Gemini CLI.",
        JsonDialect(comments=True),
        timeout=CLIENT_SECONDS * 1000,
        reads_byte_order_mark=False,
        off_switch=(("hooksConfig", "enabled"), False),
    ),
    ClientApp(
        "cursor",
        "Cursor",
        lambda: Path.home() / ".cursor/hooks.json",
        "Start a new chat in Cursor.",
        JsonDialect(comments=True, trailing_commas=True),
    ),
    ClientApp(
        "claude-desktop",
        "Claude Desktop",
        _claude_desktop_settings,
        "Quit Claude Desktop, and start it again.",
        servers_key="mcpServers",
    ),
    ClientApp(
        "vscode",
        "VS Code",
        lambda: _application_settings() / "Code/User/mcp.json",
        "In VS Code, start keepsake under “MCP: List Servers”.",
        JsonDialect(comments=True, trailing_commas=True),
        servers_key="servers",
    ),
)
CLIENT_APPS = {app.name: app for app in _APPS}
