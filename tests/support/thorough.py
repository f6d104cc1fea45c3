"""Marks the slow tests that the default run leaves out to stay under 15 minutes.

Each feature keeps a test in the browser, and its rules keep their native tests.
"""

import os

import pytest

IS_THOROUGH = os.environ.get("KEEPSAKE_THOROUGH") == "1"
thorough = pytest.mark.skipif(not IS_THOROUGH, reason="set KEEPSAKE_THOROUGH=1 to run it")
