"""import-linter sees imports, but not a front end that reaches storage through an attribute."""

import re
from pathlib import Path

import pytest

import keepsake

REACHES_STORAGE = re.compile(r"\._?(?:core|store)\b|\.(?:change|exclusive)\(")


@pytest.mark.parametrize("package", ["assistants", "chat", "cli", "ui"])
def test_a_front_end_neither_reaches_the_store_nor_opens_a_transaction(package):
    folder = Path(keepsake.__file__).parent / package
    files = [*folder.rglob("*.py"), *folder.rglob("*.html")]
    assert files
    assert [
        each.name for each in files if REACHES_STORAGE.search(each.read_text(encoding="utf-8"))
    ] == []
