"""The local service, which holds a vault open for commands and other assistants."""
