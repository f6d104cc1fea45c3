"""Hatchling's hook, which puts the built page into the wheel."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiteHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        # Hatchling loads this file by its path, and the project is not installed yet.
        sys.path[:0] = [self.root, str(Path(self.root, "pysrc"))]
        from tools.wheel_site import stage_site

        self._staging = TemporaryDirectory()
        site = Path(self._staging.name)
        notices = stage_site(site)
        build_data["force_include"][str(site)] = "keepsake/site"
        build_data["extra_metadata"][str(notices)] = "THIRD-PARTY-NOTICES.txt"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._staging.cleanup()
