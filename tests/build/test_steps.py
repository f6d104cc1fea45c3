"""How build steps are skipped, how they fail, and how builds keep out of each other's way."""

import subprocess
import sys
import threading

import pytest

from tools.paths import ROOT
from tools.steps import BuildError, build_lock, fingerprint, run, step


def build(*arguments):
    command = [sys.executable, ROOT / "build.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_step_runs_again_only_when_its_inputs_change(tmp_path):
    source, runs = tmp_path / "source", []
    source.mkdir()
    for content in ("one", "one", "two"):
        (source / "file").write_text(content)
        step("Work", lambda: runs.append(1), stamp=tmp_path / "stamp", inputs=fingerprint(source))
    assert len(runs) == 2


def test_a_renamed_file_changes_the_fingerprint_and_a_python_cache_does_not(tmp_path):
    (tmp_path / "a.py").write_text("same")
    before = fingerprint(tmp_path)
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__" / "a.pyc").write_text("cache")
    assert fingerprint(tmp_path) == before
    (tmp_path / "a.py").rename(tmp_path / "b.py")
    assert fingerprint(tmp_path) != before


def test_a_failed_step_names_itself_and_its_cause_and_leaves_no_stamp(tmp_path):
    stamp = tmp_path / "stamp"
    stamp.write_text("earlier inputs")
    failing = [sys.executable, "-c", "raise SystemExit('disk' + ' is full')"]
    with pytest.raises(BuildError, match=r"(?s)Unpacking failed.*status 1.*disk is full"):
        step("Unpacking", lambda: run(failing), stamp=stamp, inputs="new inputs")
    assert not stamp.exists()


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(BuildError, match="node` was not found"):
        run([tmp_path / "node", "--version"])


def test_a_second_build_waits_for_the_first(tmp_path):
    order = []

    def second_build():
        with build_lock(tmp_path):
            order.append("second")

    waiting = threading.Thread(target=second_build)
    with build_lock(tmp_path):
        waiting.start()
        waiting.join(0.2)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]


def test_an_unknown_benchmark_lists_the_known_ones():
    result = build("bench", "nothing")
    assert result.returncode == 1
    assert "start" in result.stderr


def test_the_build_starts_with_nothing_installed():
    command = [sys.executable, "-S", ROOT / "build.py", "--help"]
    assert "--no-open" in subprocess.run(command, capture_output=True, text=True).stdout
