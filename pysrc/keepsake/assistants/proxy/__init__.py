"""A proxy for chat APIs that adds memory to requests and learns from the exchanges."""
