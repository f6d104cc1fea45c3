"""The child process that recognises one picture: grey pixels in, Tesseract's TSV out."""

import sys

import tesserocr


def main(language_folder: str, language: str, layout: int, width: int, height: int) -> None:
    with tesserocr.PyTessBaseAPI(language_folder, language, layout) as engine:
        engine.SetImageBytes(sys.stdin.buffer.read(), width, height, 1, width)
        sys.stdout.buffer.write(engine.GetTSVText(0).encode() if engine.Recognize() else b"")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
