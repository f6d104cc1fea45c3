"""A class's name tells which class is meant, anywhere in the package."""

import re
from collections import defaultdict
from pathlib import Path

import keepsake


def test_no_class_name_is_defined_twice():
    package, modules = Path(keepsake.__file__).parent, defaultdict(list)
    for path in package.rglob("*.py"):
        for name in re.findall(r"^class _?(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            modules[name].append(str(path.relative_to(package)))
    assert {name: paths for name, paths in modules.items() if len(paths) > 1} == {}
