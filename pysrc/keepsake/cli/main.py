"""The `keepsake` command. A command's module is imported only to run it, so `--help` is instant."""

from importlib import import_module
from typing import Any

import click

from keepsake.cli import terminal
from keepsake.cli.failures import Exit, exit_code
from keepsake.errors import KeepsakeError


class _Deferred(click.Command):
    """Stands for the command that `home`, as in "module.function", names."""

    def __init__(self, name: str, home: str, summary: str) -> None:
        super().__init__(name, short_help=summary)
        self._home = home

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        module, _, function = self._home.partition(".")
        real: click.Command = getattr(import_module(f"keepsake.cli.{module}"), function)
        return real.make_context(info_name, args, parent, **extra)


_SECTIONS = {
    "Memory": (
        _Deferred("remember", "recall_commands.remember", "Save a memory."),
        _Deferred("recall", "recall_commands.recall", "Find memories and passages."),
        _Deferred("search", "recall_commands.search", "Search past conversations."),
        _Deferred("context", "recall_commands.context", "Show what goes with a prompt."),
        _Deferred("list", "recall_commands.list_memories", "List memories."),
        _Deferred("forget", "recall_commands.forget", "Delete memories."),
        _Deferred("import", "import_commands.import_file", "Import an export or a document."),
        _Deferred("review", "import_commands.review", "Accept or reject what is waiting."),
        _Deferred("memory", "memory_commands.memory", "Tidy, export, reset, edit or share."),
        _Deferred("profile", "profile_commands.profile", "List, make and switch profiles."),
    ),
    "Assistants": (
        _Deferred("connect", "connect_commands.connect", "Give an assistant your memory."),
        _Deferred("disconnect", "connect_commands.disconnect", "Undo that, and revoke its token."),
        _Deferred("hook", "connect_commands.hook", "What a connected coding agent runs."),
    ),
    "Vault": (
        _Deferred("init", "vault_commands.init", "Make a vault."),
        _Deferred("status", "vault_commands.status", "Show the vault, profile and project."),
        _Deferred("settings", "vault_commands.settings", "Show or change the switches."),
        _Deferred("unlock", "service_commands.unlock", "Unlock it for your assistants."),
        _Deferred("lock", "service_commands.lock", "Lock it again."),
        _Deferred("keyring", "vault_commands.keyring", "Unlock with the system keyring."),
        _Deferred("passphrase", "vault_commands.passphrase", "Change the passphrase."),
        _Deferred("recover", "vault_commands.recover", "Get in with the recovery key."),
        _Deferred("backup", "vault_commands.backup", "Write an encrypted backup."),
        _Deferred("restore", "vault_commands.restore", "Restore a backup."),
        _Deferred("doctor", "doctor_command.doctor", "Check the vault and each assistant."),
        _Deferred("pair", "sync_commands.pair", "Pair with a browser or another device."),
        _Deferred("sync", "sync_commands.sync", "Sync now, and list the devices."),
    ),
    "Serving": (
        _Deferred("mcp", "mcp_command.mcp", "Give an agent memory, over MCP."),
        _Deferred("service", "service_commands.service", "Run the local service."),
        _Deferred("serve", "server_commands.serve", "Serve the page, its gateway and a relay."),
        _Deferred("gateway", "server_commands.gateway", "Serve the embedding gateway alone."),
        _Deferred("relay", "server_commands.relay", "Serve the sync relay alone."),
        _Deferred("site", "site_command.site", "Write the page as a static site."),
    ),
    "Shell": (_Deferred("completion", "completion.completion", "Print a completion script."),),
}


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeepsakeError as error:
            terminal.tell(f"Error: {error}")
            ctx.exit(exit_code(error))
        except BrokenPipeError:
            # As after `| head`. Click ends quietly.
            raise
        except OSError as error:
            terminal.tell(f"Error: {error}")
            ctx.exit(Exit.FAILED)
        except (KeyboardInterrupt, click.Abort):
            terminal.tell("\nInterrupted.")
            ctx.exit(Exit.INTERRUPTED)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:<10}", each.short_help or "") for each in commands]
                )


@click.group(
    "keepsake",
    cls=_Commands,
    commands=[command for section in _SECTIONS.values() for command in section],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="keepsake")
def main() -> None:
    """One private memory for every AI assistant you use."""
