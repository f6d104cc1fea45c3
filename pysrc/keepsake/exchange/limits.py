"""The bounds on an export. The file as a whole may have any size: it is read a record at a time."""

from keepsake.documents.limits import MEBIBYTE

# One conversation, one line, or one object that wraps a list of memories.
MAX_RECORD_BYTES = 64 * MEBIBYTE
# Each value costs up to 100 bytes once parsed. A conversation of 5,000 turns has about 300,000.
MAX_RECORD_VALUES = 2_000_000
# Exports nest about 15 deep. A few thousand levels would overflow the browser's stack.
MAX_DEPTH = 100
MAX_LINES = 2_000_000
MAX_MEMORIES = 100_000
# Accepting a memory can create the project that it names.
MAX_PROJECTS = 200
# OpenAI's Privacy Portal puts zips inside a zip. Each level multiplies the time that seeking takes.
MAX_ZIP_DEPTH = 3
MAX_ZIPS = 200
# A file with this many unknown records and no known one is not an export.
MAX_UNKNOWN_RECORDS = 1_000
