"""The relay: it keeps sealed blobs for devices that sync, and can read none of them."""
