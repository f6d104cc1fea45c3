"""Adapters that connect the ports to a browser or to an operating system."""
