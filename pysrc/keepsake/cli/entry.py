"""Where `keepsake` starts. Hooks, and commands that the service runs, import almost nothing."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and arguments[1:] not in (["-h"], ["--help"]):
        from keepsake.assistants.hooks.process import main as run_hook

        run_hook(arguments[1:])
    from keepsake.cli.forwarding import forward

    if (code := forward(arguments)) is not None:
        sys.exit(code)
    from keepsake.cli.main import main as run_here

    run_here(arguments, prog_name="keepsake")
