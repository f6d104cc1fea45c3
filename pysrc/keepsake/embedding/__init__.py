"""Turning text into vectors, on this device or through the gateway."""
