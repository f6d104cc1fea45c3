"""Reading files into passages."""
