"""The embedding gateway and the static site."""
