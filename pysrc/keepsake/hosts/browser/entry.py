"""What the worker calls once Python is up."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from keepsake.embedding.gateway import GatewayClient
from keepsake.hosts.browser.accounts import BrowserAccounts
from keepsake.hosts.browser.bridge import JsFile, bridge
from keepsake.hosts.browser.files import BrowserFile
from keepsake.hosts.browser.host import browser_host
from keepsake.hosts.browser.packages import require
from keepsake.library.accounts import Accounts
from keepsake.ui.app import App


def start(
    post: Callable[[bytes], None], gateway_url: str
) -> Callable[[str, Iterable[JsFile]], None]:
    host = replace(browser_host(), install=require, waits_for_models=False)
    gateway = GatewayClient(host.http, gateway_url) if gateway_url else None
    app = App(Accounts(BrowserAccounts(), host, gateway), post, bridge.linkTo)

    def receive(message: str, files: Iterable[JsFile]) -> None:
        app.receive(message, [BrowserFile(file) for file in files])

    return receive
