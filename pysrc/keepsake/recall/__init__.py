"""Finding the right text for a prompt. Nothing here does I/O."""
