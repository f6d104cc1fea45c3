"""`python -m keepsake`."""

from keepsake.cli.entry import main

main()
