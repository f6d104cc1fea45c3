"""The readers of everything but plain text and Markdown. The page fetches them on first use."""
