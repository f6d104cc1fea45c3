"""Lives one life with the replies of a model that Keepsake cannot call itself.

Each extraction prompt is written to FOLDER/001.request.txt and so on, and the run waits for
001.reply.txt. Replies that are there already are used, so a stopped run can be started again.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

import keepsake
from bench.learning.measures import LIVES, measure, read_life

_POLL_SECONDS = 0.2


class FolderModel:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._asked = 0

    async def __call__(self, messages: list[dict[str, str]]) -> str:
        self._asked += 1
        request, reply = (
            self._folder / f"{self._asked:03}.{part}.txt" for part in ("request", "reply")
        )
        prompt = "".join(f"[{each['role']}]\n{each['content']}\n\n" for each in messages)
        request.write_text(prompt, "utf-8")
        while not (reply.exists() and reply.stat().st_size):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        return reply.read_text("utf-8")


async def main() -> None:
    lives = {path.stem: path for path in LIVES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("life", choices=lives)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    turns, model = read_life(lives[arguments.life]), FolderModel(arguments.folder)
    with tempfile.TemporaryDirectory() as folder:
        async with keepsake.create(Path(folder), passphrase="a benchmark's passphrase") as vault:
            result = json.dumps(await measure(vault.memory(), turns, model))
    (arguments.folder / "result.json").write_text(result, "utf-8")
    print(result)


if __name__ == "__main__":
    asyncio.run(main())
