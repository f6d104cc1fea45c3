"""Turning away other people's accounts. Only Linux tells who has connected (sock_diag(7))."""

import os
import socket
import struct
import sys
from typing import Any

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST = 1
_HEADER = struct.Struct("=IHHII")
_ANY = 0xFFFFFFFF
_UID_AND_INODE = struct.Struct(f"={_HEADER.size + 64}xII")

# As systemd allots them. Containers and daemons, such as Open WebUI's, run under these.
_SYSTEM_ACCOUNTS = range(1000)
_DYNAMIC_ACCOUNTS = range(61184, 65520)


class OwnAccountListener(socket.socket):
    def accept(self) -> tuple[socket.socket, Any]:
        connection, client = super().accept()
        if owner := _owner(client, self.getsockname()):
            uid, inode = owner
            is_admitted = uid == os.geteuid() or uid in _SYSTEM_ACCOUNTS or uid in _DYNAMIC_ACCOUNTS
            # A socket that was closed right after sending has no inode, and shows as root's.
            if not (inode and is_admitted):
                connection.close()
                raise ConnectionAbortedError
        return connection, client


def _owner(client: tuple[str, int], server: tuple[str, int]) -> tuple[int, ...] | None:
    if sys.platform != "linux":
        return None
    try:
        addresses = (socket.inet_aton(client[0]), socket.inet_aton(server[0]))
        query = (
            struct.pack("=BBxxI", socket.AF_INET, socket.IPPROTO_TCP, _ANY)
            + struct.pack("!HH16s16s", client[1], server[1], *addresses)
            + struct.pack("=III", 0, _ANY, _ANY)
        )
        head = _HEADER.pack(_HEADER.size + len(query), _SOCK_DIAG_BY_FAMILY, _REQUEST, 0, 0)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(head + query)
            answer = kernel.recv(4096, socket.MSG_DONTWAIT)
    except OSError:
        return None
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    return _UID_AND_INODE.unpack_from(answer)
