import sys
from concurrent.futures import ThreadPoolExecutor

from keepsake.errors import KeepsakeError
from keepsake.ui.templating import index_html
from tools.paths import PACKAGE, SITE
from tools.site.application import application_files, icon_sprite
from tools.site.bundles import with_bundles
from tools.site.embedder import build_embedder
from tools.site.offline import publish_offline
from tools.site.package import build_package
from tools.site.publish import Folders, add_folder, publish
from tools.site.recogniser import build_recogniser
from tools.site.runtime import build_runtime
from tools.steps import BuildError


def build_site() -> None:
    with ThreadPoolExecutor() as threads:
        models = [threads.submit(build) for build in (build_embedder, build_recogniser)]
        runtime = build_runtime()
        package = build_package(runtime)
    embedder, recogniser = (each.result() for each in models)
    sprite = icon_sprite(PACKAGE / "ui")
    files = application_files(
        sprite, runtime=runtime, package=package, embedder=embedder, recogniser=recogniser
    )
    app = add_folder(SITE, "app", with_bundles(files))
    folders = Folders(app, package, runtime, embedder, recogniser)
    publish(SITE, folders, index_html(app, sprite))
    publish_offline(SITE, folders)


try:
    build_site()
except (BuildError, KeepsakeError) as error:
    sys.exit(str(error))
