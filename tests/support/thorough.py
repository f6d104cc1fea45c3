"""Marks the slow tests that the default run leaves out to stay under 15 minutes.

Each feature keeps a test in the browser, and its rules keep their native tests.
"""

import os

import pytest

thorough = pytest.mark.skipif(
    os.environ.get("KEEPSAKE_THOROUGH") != "1", reason="set KEEPSAKE_THOROUGH=1 to run it"
)
