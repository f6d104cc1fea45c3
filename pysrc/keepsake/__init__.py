"""One private memory for every AI assistant you use."""
