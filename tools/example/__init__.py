"""Assembles and serves examples/pyscript. It runs inside .venv, as `python -m tools.example`.

index.html, main.py, ...   the example itself
pyscript/                  PyScript
pyodide/                   stock Pyodide, with the wheels that Keepsake depends on
keepsake/                  the wheel without the site, the bridges and the embedding model
"""
