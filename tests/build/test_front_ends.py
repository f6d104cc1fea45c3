"""import-linter sees imports, but not what a front end reaches through an attribute."""

import re
from pathlib import Path

import pytest

import keepsake

REACHES_STORAGE = re.compile(r"\._?(?:core|store)\b|\.(?:change|exclusive)\(")
WRITES_PAST_THE_POLICY = re.compile(
    r"memories\.(?:add|edit|rewrite|delete|approve|restore|undo|lower|clear)\("
    r"|(?:documents|collections)\.add\(|history\.record\(|\.recorder\b"
)

pytestmark = pytest.mark.parametrize("package", ["assistants", "chat", "cli", "ui"])


def files_matching(pattern, package):
    folder = Path(keepsake.__file__).parent / package
    files = [*folder.rglob("*.py"), *folder.rglob("*.html")]
    assert files
    return [each.name for each in files if pattern.search(each.read_text(encoding="utf-8"))]


def test_a_front_end_neither_reaches_the_store_nor_opens_a_transaction(package):
    assert files_matching(REACHES_STORAGE, package) == []


def test_a_front_end_saves_edits_and_deletes_only_through_scoped_memory(package):
    assert files_matching(WRITES_PAST_THE_POLICY, package) == []
