"""Finding credentials, and bank and identity numbers, in text.

A secret is known by its shape (a vendor's prefix, a checksum, where it is in a command) or by a
label near a value that looks like one. Length or randomness alone never counts, so hashes and
ids are left alone. Every pattern is anchored or bounded, which keeps the time linear.
"""

from keepsake.model.secrets.masking import (
    hands_over_credential,
    mask_parts,
    mask_secrets,
    mask_turn,
    repeats_secret,
    secrets_in,
)
from keepsake.model.secrets.values import MASK

__all__ = [
    "MASK",
    "hands_over_credential",
    "mask_parts",
    "mask_secrets",
    "mask_turn",
    "repeats_secret",
    "secrets_in",
]
