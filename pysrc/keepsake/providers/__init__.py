"""The client side of OpenAI-compatible chat servers."""
