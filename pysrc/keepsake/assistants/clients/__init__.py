"""The programs that `keepsake connect` sets up, and the editing of their settings."""
