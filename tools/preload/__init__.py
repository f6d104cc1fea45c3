"""Scripts that run inside Pyodide at build time. What they leave in memory is the snapshot."""
