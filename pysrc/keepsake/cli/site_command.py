"""`keepsake site`."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--gateway", metavar="URL", help="An embedding gateway for the page to use.")
@click.option("--relay", metavar="URL", help="The relay that the page suggests for sync.")
@click.option("--path", default="/", help="Where the host serves the site, for the _headers file.")
@click.option(
    "--multilingual", is_flag=True, help="Include the model for other languages (129 MB)."
)
def site(
    folder: Path, gateway: str | None, relay: str | None, path: str, multilingual: bool
) -> None:
    """Write the page as a static site, for any HTTPS host.

    Without --gateway, the page embeds all text in the browser.
    """
    from keepsake.providers.addresses import normalize_site_url
    from keepsake.server.static_site import ServiceUrls, write_site

    services = ServiceUrls(*(normalize_site_url(url) if url else "" for url in (gateway, relay)))
    write_site(folder, services, path=path, multilingual=multilingual)
    click.echo(f"The site is in {folder}. Serve it over HTTPS, on an origin of its own.")
    click.echo("Its headers are in _headers, .htaccess, keepsake.nginx.conf and keepsake.caddy.")
    if not multilingual:
        click.echo("For other languages than English, add --multilingual.")
    if gateway or relay:
        click.echo("Start each server that it calls with --allow-origin and the site's origin.")
