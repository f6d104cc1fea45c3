"""Every dependency is pinned, and no pin names the host that it came from."""

import json
import re
import tomllib
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools import paths

NPM_LOCK = paths.WEB / "package-lock.json"


def pins(lock):
    return re.findall(r"^([\w.-]+)==(\S+).*\\\n +--hash=sha256:", lock.read_text(), re.MULTILINE)


def test_the_lock_satisfies_every_declared_dependency():
    project = tomllib.loads(paths.PYPROJECT.read_text())["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    locked = pins(paths.NATIVE_LOCK)
    unmet = [
        str(wanted)
        for wanted in map(Requirement, project["dependencies"] + extras)
        if not any(
            name == canonicalize_name(wanted.name) and version in wanted.specifier
            for name, version in locked
        )
    ]
    assert not unmet, "Run `python build.py lock`."


def test_the_wheel_is_built_with_the_locked_versions():
    required = tomllib.loads(paths.PYPROJECT.read_text())["build-system"]["requires"]
    needs = map(Requirement, requires("hatchling"))
    names = {"hatchling", *(each.name for each in needs if not each.marker)}
    assert required == [f"{name}=={pin}" for name, pin in pins(paths.NATIVE_LOCK) if name in names]


def test_the_browser_has_the_same_versions_as_cpython():
    browser = {pin for pin in pins(paths.BROWSER_LOCK) if pin[0] != "micropip"}
    assert browser
    assert browser <= set(pins(paths.NATIVE_LOCK))


@pytest.mark.parametrize("lock", [paths.NATIVE_LOCK, paths.BROWSER_LOCK])
def test_python_locks_name_no_index(lock):
    assert "://" not in lock.read_text()


def test_npm_packages_are_pinned_by_hash_and_name_no_registry():
    packages = [
        entry for name, entry in json.loads(NPM_LOCK.read_text())["packages"].items() if name
    ]
    assert packages
    assert all("integrity" in entry and "resolved" not in entry for entry in packages)
