"""Plain-text exports, ours and other products'."""
