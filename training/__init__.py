"""Fits the heads that Keepsake ships. See README.md."""
