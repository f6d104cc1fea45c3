"""The turn loop: from a prompt to a stored reply."""
