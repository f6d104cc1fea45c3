"""The facade that the page, the command line and other programs call."""
