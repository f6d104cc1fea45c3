"""Builds the static site. It runs inside .venv, as `python -m tools.site`.

    index.html           the one file whose content changes under its name
    folders.json         the names of the folders that index.html uses
    assets/app-*/        web/ with its bundles, a few small libraries, fonts and icons
    assets/package-*/    Keepsake's Python, as the top layer of the memory snapshot
    assets/runtime-*/    Pyodide, the libraries' layer, the wheels, the time zones
    assets/embedder-*/   onnxruntime-web and the model, fetched on first use
    assets/recogniser-*/ Tesseract, fetched for the first scan

What lies in a folder's deferred/ is fetched when Python first needs it.
Each folder is named for its content, so an update downloads only what changed.
"""
