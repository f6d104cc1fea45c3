"""A WebKitGTK window, for Debian's own Python. It answers each line of JavaScript with JSON.

WebKit's WebDriver only opens private windows, which have no origin-private file system.
"""

import sys

import gi

gi.require_versions({"Gtk": "3.0", "WebKit2": "4.1"})
from gi.repository import GLib, Gtk, WebKit2  # noqa: E402

# Safari has these on, and this build has them off.
FEATURES = ("StorageAPI", "FileSystem", "AccessHandle", "FileSystemWritableStream")


def run_line(*_):
    if line := sys.stdin.readline():
        view.evaluate_javascript(line, -1, None, None, None, answer)
    else:
        Gtk.main_quit()
    return bool(line)


def answer(view, result):
    print("=" + view.evaluate_javascript_finish(result).to_json(0), flush=True)


def start_reading(view, event):
    if event == WebKit2.LoadEvent.FINISHED:
        view.disconnect_by_func(start_reading)
        GLib.io_add_watch(sys.stdin, GLib.IO_IN | GLib.IO_HUP, run_line)


view = WebKit2.WebView()
features = WebKit2.Settings.get_all_features()
for feature in map(features.get, range(features.get_length())):
    if feature.get_identifier() in FEATURES:
        view.get_settings().set_feature_enabled(feature, True)
window = Gtk.Window(default_width=1280, default_height=860)
window.add(view)
window.show_all()
view.connect("load-changed", start_reading)
view.load_uri(sys.argv[1])
Gtk.main()
