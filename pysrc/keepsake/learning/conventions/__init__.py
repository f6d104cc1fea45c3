"""Patterns of style: reading them from corrections and edits, and weighing the evidence."""
