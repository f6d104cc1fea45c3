"""Hooks: memory before each prompt of a coding agent, and learning from its session."""
