"""The `keepsake` command. Each family of commands has its own module, which imports what is
heavy only inside a command, so that `--help` is instant.
"""

import click

from keepsake.agents import server_commands, site_command
from keepsake.errors import KeepsakeError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeepsakeError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    "keepsake",
    cls=_Commands,
    commands=[*server_commands.COMMANDS, *site_command.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="keepsake")
def main() -> None:
    """One private memory for every AI assistant you use."""
