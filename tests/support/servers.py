"""Real servers on loopback, for tests."""

import socket
import threading
from contextlib import contextmanager

from keepsake.server.listening import listen, quiet_server, url_of

LOOPBACK = "127.0.0.1"


@contextmanager
def serving(app, on_stop=None):
    """Serve an ASGI application from a thread, and give its address."""
    with listen(LOOPBACK, 0) as listener:
        server = quiet_server(app, on_stop)
        url = url_of(LOOPBACK, listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def dead_url():
    """The address of a server that has just stopped."""
    return url_of(LOOPBACK, free_port())


def free_port():
    """For a program that cannot be handed a socket, or told to pick its own port.

    Hanging up first leaves the port in TIME_WAIT. For a minute, the system then gives it to nobody
    who asks for any port, while a server that asks for this one gets it.
    """
    with listen(LOOPBACK, 0) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]
