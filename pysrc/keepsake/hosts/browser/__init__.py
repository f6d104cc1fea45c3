"""Adapters for Pyodide."""
