import re
from pathlib import Path

from keepsake import language
from keepsake.language.word_lists import phrase

FOLDER = Path(language.__file__).parent


def test_each_list_is_a_valid_pattern_and_is_used():
    lists = "".join(
        (FOLDER / f"data/{name}.txt").read_text("utf-8") for name in ("words", "phrases")
    )
    names = re.findall(r"(?m)^\[(.*)\]$", lists)
    readers = [*FOLDER.glob("*.py"), FOLDER / "data/spellings.txt", FOLDER / "data/styles.toml"]
    used = lists + "".join(path.read_text("utf-8") for path in readers)
    assert len(set(names)) == len(names)
    for name in names:
        assert phrase(f"<{name}>").pattern
        assert re.search(f'[<"]{name}[>"]', used), name
