"""Headless Chromium that can reach loopback and nothing else."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.command import needs

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def _only_local(route):
    address = urlsplit(route.request.url)
    # MLflow's assistant panel would have the server look for chat providers.
    if address.scheme == "file" or (
        address.hostname == "127.0.0.1" and "/assistant/" not in address.path
    ):
        route.continue_()
    else:
        route.abort()


@contextmanager
def browser_page(width=1600, height=1000):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        needs("chromium on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser,
    ):
        size = {"width": width, "height": height}
        context = browser.new_context(viewport=size, service_workers="block")
        context.route("**/*", _only_local)
        context.set_default_timeout(90_000)
        yield context.new_page()
