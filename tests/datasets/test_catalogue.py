"""Look-up and download. Every address here is on the loopback interface."""

import hashlib
import io
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from viewbench.datasets import catalogue
from viewbench.datasets.catalogue import CATALOGUE, Entry
from viewbench.datasets.dataset import DatasetError, UnavailableError
from viewbench.datasets.loading import load_dataset

with io.BytesIO() as buffer:
    np.savez(buffer, X1=np.ones((6, 2)), X2=np.ones((6, 3)), y=np.arange(6) % 2)
    CONTENT = buffer.getvalue()
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Host(BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        self.server.requests += 1
        behaviour = self.path.split("/")[1]
        self.send_response(404 if behaviour == "gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"cut": CONTENT[:100], "changed": CONTENT[::-1]}.get(behaviour, CONTENT))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def toy(server, tmp_path, monkeypatch):
    """A function that leaves one dataset in the catalogue, so that no real address can be reached."""
    for name in list(CATALOGUE):
        monkeypatch.delitem(CATALOGUE, name)
    monkeypatch.delenv("VIEWBENCH_OFFLINE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("VIEWBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(catalogue, "_cache", lambda: tmp_path / "cache")
    (tmp_path / "data").mkdir()
    entry = Entry(
        "toy", "Toy", 6, 2, (2, 3), "", ("a", "b"), "toy.npz", f"{server.url}/ok/", {"toy.npz": SHA256}
    )

    def install(**changes):
        monkeypatch.setitem(CATALOGUE, "toy", replace(entry, **changes))
        return CATALOGUE["toy"]

    return install


def test_a_dataset_is_downloaded_once(toy, server):
    entry = toy()
    assert (entry.status(), server.requests) == ("download", 0)
    for _ in range(2):
        dataset = load_dataset("toy")
        assert (dataset.name, list(dataset.views), dataset.widths) == ("toy", ["a", "b"], (2, 3))
    assert (entry.status(), server.requests) == ("local", 1)


def test_the_data_folder_comes_before_the_cache(toy, tmp_path):
    entry = toy()
    assert entry.fetch() == tmp_path / "cache/toy.npz"
    (tmp_path / "data/toy.npz").write_bytes(CONTENT)
    assert entry.fetch() == tmp_path / "data/toy.npz"


def test_a_half_downloaded_folder_is_completed(toy, server, tmp_path):
    entry = toy(path="toy", files={"toy/1": SHA256, "toy/2": SHA256})
    (entry.fetch() / "2").unlink()
    assert entry.status() == "download"
    assert (entry.fetch() / "2").read_bytes() == CONTENT
    assert server.requests == 3


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [("changed", "wrong checksum"), ("cut", "connection failed"), ("gone", "answered 404 Client Error")],
)
def test_a_failed_download_says_why_and_leaves_nothing(toy, server, tmp_path, behaviour, reason):
    toy(url=f"{server.url}/{behaviour}/")
    with pytest.raises(UnavailableError, match=f"{reason}. Get http.*toy.npz and put it at .*data.toy.npz"):
        load_dataset("toy")
    assert list((tmp_path / "cache").iterdir()) == []


@pytest.mark.parametrize("listens", [False, True], ids=["closed port", "silent server"])
def test_no_network(toy, monkeypatch, listens):
    monkeypatch.setattr(catalogue, "TIMEOUT_SECONDS", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        toy(url=f"http://127.0.0.1:{port.getsockname()[1]}/")
        with pytest.raises(UnavailableError, match="connection failed"):
            load_dataset("toy")


def test_offline_mode_sends_nothing(toy, server, monkeypatch):
    toy()
    monkeypatch.setenv("VIEWBENCH_OFFLINE", "1")
    with pytest.raises(UnavailableError, match="VIEWBENCH_OFFLINE"):
        load_dataset("toy")
    assert server.requests == 0


def test_a_folder_fetched_by_hand_is_read_in_the_catalogues_order(toy, tmp_path):
    entry = toy(path="Toy", files={}, manual="the authors' copy", views=("tags", "colour"), widths=(2, 0))
    assert entry.status() == "manual"
    with pytest.raises(UnavailableError, match=r"by hand\. Get the authors' copy and put it at .*data.Toy"):
        load_dataset("toy")
    (folder := tmp_path / "data/Toy/view").mkdir(parents=True)
    for name, array in {"tags": np.ones((6, 2)), "colour": np.ones((6, 5)), "y": np.arange(6) % 2}.items():
        np.save(folder / name, array)
    assert load_dataset("toy").widths == (2, 5)


@pytest.mark.parametrize("change", [{"rows": 7}, {"classes": 3}, {"widths": (3, 2)}, {"widths": (2,)}])
def test_other_data_under_the_published_name_is_refused(toy, change):
    toy(**change)
    with pytest.raises(DatasetError, match="is not the catalogue's toy: it has 6 rows, 2 classes"):
        load_dataset("toy")


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_the_manual_lists_the_entry(entry):
    widths = ", ".join(str(width or "?") for width in entry.widths)
    source = f"`{entry.path}`{' (by hand)' if entry.manual else ''}" if entry.path else "embedded"
    line = f"| `{entry.name}` | {entry.rows:,} | {entry.classes:,} | {widths} | {source} | {entry.credit} |"
    assert line in (Path(__file__).parents[2] / "docs/datasets.md").read_text("utf-8")
    assert len(entry.views) in (0, len(entry.widths))
