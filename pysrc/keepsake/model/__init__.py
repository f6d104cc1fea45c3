"""What a memory is and the rules that govern it. Nothing here does I/O."""
