"""The ways in for other programs."""
