"""Set up, build, run and test Keepsake. Needs Python 3.11+ and Node 20+, and installs the rest."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036 - this is the one file that an older Python may run
    sys.exit("Keepsake needs Python 3.11 or newer.")

from tools.commands import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
