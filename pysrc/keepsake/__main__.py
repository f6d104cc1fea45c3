"""`python -m keepsake`."""

from keepsake.cli.main import main

main(prog_name="keepsake")
