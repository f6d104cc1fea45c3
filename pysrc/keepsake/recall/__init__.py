"""Finding the right text for a prompt."""
