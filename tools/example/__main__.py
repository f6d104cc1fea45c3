import shutil
import threading
import webbrowser
from contextlib import suppress

import click

from keepsake.cli.server_commands import DEFAULT_HOST, DEFAULT_PORT
from keepsake.errors import KeepsakeError
from keepsake.server.listening import listen, quiet_server, url_of
from keepsake.server.site_files import write_files
from tools.example.assembly import example_files
from tools.example.serving import example_app
from tools.paths import ROOT
from tools.steps import BuildError

OUTPUT = ROOT / "dist" / "pyscript"


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT + 1, show_default=True)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
def main(port: int, no_open: bool) -> None:
    """Assemble the PyScript example in dist/pyscript, and serve it."""
    if port == DEFAULT_PORT:
        raise click.UsageError("That port is the origin of your own vault. Choose another.")
    try:
        _serve(port, open_browser=not no_open)
    except (BuildError, KeepsakeError) as error:
        raise click.ClickException(str(error)) from None


def _serve(port: int, *, open_browser: bool) -> None:
    with listen(DEFAULT_HOST, port) as listener, suppress(KeyboardInterrupt):
        files = example_files()
        if OUTPUT.exists():
            shutil.rmtree(OUTPUT)
        write_files(OUTPUT, files)
        url = url_of(DEFAULT_HOST, listener.getsockname()[1])
        click.echo(f"The PyScript example is at {url}")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        quiet_server(example_app(OUTPUT)).run([listener])


main(prog_name="python build.py example")
