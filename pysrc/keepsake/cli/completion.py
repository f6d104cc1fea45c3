"""`keepsake completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script, to be loaded with: eval "$(keepsake completion bash)"."""
    root = context.find_root().command
    click.echo(_SHELLS[shell](root, {}, "keepsake", "_KEEPSAKE_COMPLETE").source())
