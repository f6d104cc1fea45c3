"""The steps behind `build.py`. All but `tools.site` run before anything is installed."""
