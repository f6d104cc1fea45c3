"""Archives to and from mappings of names to bytes. Equal files make equal archives."""

import io
import tarfile
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

from keepsake.server.site_files import Files


def read_zip(path: Path, *, pattern: str = "*") -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        names = (item.filename for item in archive.filelist if not item.is_dir())
        return {name: archive.read(name) for name in names if fnmatchcase(name, pattern)}


def zip_of(files: Files) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return output.getvalue()


def tar_of(files: Files) -> bytes:
    """A ustar archive, the one kind that web/tar.js reads."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name in sorted(files):
            member = tarfile.TarInfo(name)
            member.size = len(files[name])
            archive.addfile(member, io.BytesIO(files[name]))
    return output.getvalue()
