"""The readers of everything but plain text and Office. The page fetches them on first use."""
