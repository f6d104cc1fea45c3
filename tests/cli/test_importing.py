"""`keepsake import` with several paths, folders and histories."""

from tests.support.exports import as_lines, claude_code_line


def test_several_paths_are_imported_and_a_folder_asks_before_it_loses_a_file(terminal, tmp_path):
    (tmp_path / "Notes").mkdir()
    files = {
        "Notes/kiln.md": "The kiln is hot.",
        "Notes/oars.md": "Ash oars.",
        "router.txt": "The router's password is Tr0ub4dor&3",
        "id_rsa": "x",
        "empty.txt": "",
        "out.log": "x",
    }
    for path, text in files.items():
        (tmp_path / path).write_text(text)
    (tmp_path / ".gitignore").write_text("*.log")
    output = terminal.run("import", "Notes", *list(files)[2:], code=2).stdout
    for words in ("Notes: 2 files added", "Imported router.txt", "Skipped id_rsa", "Skipped empty"):
        assert words in output
    assert "Skipped out.log: Ignored by git" in output
    assert "Tr0ub4dor" not in terminal.run("recall", "router password").stdout
    (tmp_path / "Notes/oars.md").unlink()
    assert "Kept" in terminal.run("import", "Notes").stdout
    assert "Notes/oars.md" in terminal.run("recall", "oars").stdout
    assert "Removed" in terminal.run("import", "Notes", typed="y\n").stdout
    assert "Notes/oars.md" not in terminal.run("recall", "oars").stdout


def test_a_refusal_for_size_names_the_flag_that_lifts_it(terminal, tmp_path):
    (tmp_path / "wide.txt").write_text("The kiln is hot." + " " * 11_000_000)
    assert "--raise-limits" in terminal.run("import", "wide.txt", code=2).stderr
    assert terminal.json("import", "wide.txt", "--raise-limits")["passages"] == 1


def test_json_that_does_not_parse_is_a_document_unless_it_is_named_as_an_export(terminal, tmp_path):
    for name in ("tsconfig.json", "conversations.json"):
        (tmp_path / name).write_text('{\n  // Strict, for the kiln.\n  "strict": true,\n}')
    assert terminal.json("import", "tsconfig.json")["passages"] == 1
    assert "Export it again" in terminal.run("import", "conversations.json", code=2).stderr


def test_a_transcript_leaves_its_proposals_for_review(terminal, tmp_path):
    line = claude_code_line("a", None, "user", "I am allergic to peanuts.")
    (tmp_path / "session.jsonl").write_bytes(as_lines(line))
    terminal.run("import", "session.jsonl")
    assert terminal.texts() == []
    assert terminal.run("review").stdout.startswith("# Health")
