"""Following an address that the user opened."""

from urllib.parse import unquote

from keepsake.ui.session import Session

_PAIRING_LINK = "join/"


async def follow(session: Session, address: str) -> None:
    """A pairing link leads to the Sync screen, and its code leaves the address bar."""
    path = address.lstrip("#/")
    code = path.removeprefix(_PAIRING_LINK) if path.startswith(_PAIRING_LINK) else ""
    await session.go("settings/account/sync" if code else address, replace=True)
    if code:
        session.open_dialog("sync_pair", code=unquote(code), device=session.device_name)
