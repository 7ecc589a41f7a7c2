import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes in a file, and gives its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def server(tmp_path, monkeypatch):
    """An empty data cache, and a loopback server in place of every source of downloads."""
    root, cache, asked = tmp_path / "served", tmp_path / "cache", []
    root.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    def put(path, content):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as http:
        url = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setenv("MTP_STUDY_DATA", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("mtp_study.data.cache.HOST", url)
        for constant in ("INFO", "FEATURES", "QUALITIES"):
            address = f"{url}/{constant.lower()}/{{}}"
            monkeypatch.setattr(f"sklearn.datasets._openml._DATA_{constant}", address)
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()

        def stop():
            http.shutdown()
            http.server_close()

        yield SimpleNamespace(url=url, put=put, asked=asked, cache=cache, stop=stop)
        stop()
