"""`python -m keepsake`."""

from keepsake.agents.cli import main

main(prog_name="keepsake")
