"""What the readers of Office files are built from: the zip, its XML parts, tables and lists."""
