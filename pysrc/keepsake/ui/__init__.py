"""The page's views and actions."""
