"""What an import did, as lines for a person."""

from collections.abc import Iterator, Sequence

from keepsake.cli import views
from keepsake.documents.collections import CollectionReport
from keepsake.documents.limits import RAISED_LIMITS
from keepsake.exchange.import_plan import ImportReport
from keepsake.ui.wording import counted

MORE_ROOM = f"--raise-limits, which gives this organization room for {RAISED_LIMITS}."


def folder_lines(name: str, report: CollectionReport, removed: Sequence[str]) -> Iterator[str]:
    yield (
        f"Imported {name}: {counted(report.added, 'file')} added, {report.changed:,} updated, "
        f"{report.unchanged:,} unchanged."
    )
    lists = {
        **{f"Skipped. {why}": paths for why, paths in report.skipped_by_reason.items()},
        "Left out": [f"{each.path}: {each.reason}" for each in report.incomplete],
        "Secrets were masked in": report.masked,
        "Removed": removed,
        "Kept, though no longer in the folder (see --remove-missing)": report.missing,
    }
    for heading, paths in lists.items():
        yield from [f"{heading}:", *map(views.indented, paths)] if paths else ()
    if report.lacks_room:
        yield f"For the large files, add {MORE_ROOM}"


def export_lines(report: ImportReport, *, dry_run: bool) -> Iterator[str]:
    added = [
        counted(report.memories, "memory"),
        counted(report.conversations, "conversation"),
        counted(report.documents, "document"),
    ]
    yield f"{'Would import' if dry_run else 'Imported'} {', '.join(added)}."
    if report.present:
        yield f"Already here: {report.present:,}."
    if report.removed:
        yield f"Rejected or deleted earlier: {report.removed:,}. See --bring-back."
    if report.problem_count:
        yield f"Left out: {report.problem_count:,}."
        yield from (views.indented(str(problem)) for problem in report.problems)
    never = {**report.left_out, "conversations without text": report.blank}
    if any(never.values()):
        yield "Never imported:"
        yield from (views.indented(f"{part}: {count:,}") for part, count in never.items() if count)
    if report.other_files:
        yield f"Files with nothing to import: {report.other_file_count:,}."
        yield from map(views.indented, report.other_files)
    if report.lacks_room:
        yield f"For the documents that were left out, add {MORE_ROOM}"
    if report.memories and not dry_run:
        yield "The memories are in quarantine. See `keepsake review`."
