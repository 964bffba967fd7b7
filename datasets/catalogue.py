"""The named datasets, and where their files come from."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from viewbench.datasets.dataset import UnavailableError

Status = Literal["embedded", "local", "download", "manual"]

TIMEOUT_SECONDS = 10  # to connect, and between two packets


@dataclass(frozen=True)
class Entry:
    """One table of catalogue.toml."""

    name: str
    title: str
    rows: int
    classes: int
    widths: tuple[int, ...]  # 0 where a width is not published
    credit: str
    views: tuple[str, ...] = ()  # the views' names, where they are known
    path: str = ""  # the published name of the file or folder; empty for an embedded dataset
    url: str = ""  # the address that `files` are relative to
    files: dict[str, str] = field(default_factory=dict)  # name -> SHA-256
    manual: str = ""  # where to get it by hand

    def status(self) -> Status:
        """How this machine would get the dataset. Nothing is downloaded."""
        if not self.path:
            return "embedded"
        if self._local():
            return "local"
        return "download" if self.files else "manual"

    def fetch(self) -> Path:
        """The dataset's file or folder: in $VIEWBENCH_DATA, else in the user's cache, else downloaded."""
        if local := self._local():
            return local
        if not self.files:
            raise self._unavailable("it must be fetched by hand", self.manual)
        for file, sha256 in self.files.items():
            self._download(file, sha256)
        return _cache() / self.path

    def _local(self) -> Path | None:
        if (folder := _data_folder()) and (folder / self.path).exists():
            return folder / self.path
        is_cached = all((_cache() / file).exists() for file in self.files or [self.path])
        return _cache() / self.path if is_cached else None

    def _download(self, file: str, sha256: str) -> None:
        import pooch
        from requests import HTTPError, RequestException

        url, target = self.url + file, _cache() / file
        if os.environ.get("VIEWBENCH_OFFLINE"):
            raise self._unavailable("VIEWBENCH_OFFLINE forbids a download", self.url + self.path)
        try:
            downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)
            pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=downloader)
        except HTTPError as error:
            raise self._unavailable(f"the server answered {str(error).partition(':')[0]}", url) from error
        except RequestException as error:
            raise self._unavailable("the connection failed", url) from error
        except ValueError as error:
            raise self._unavailable("the download has the wrong checksum", url) from error
        except OSError as error:
            raise self._unavailable(f"{target.parent} cannot be written ({error.strerror})", url) from error

    def _unavailable(self, reason: str, source: str) -> UnavailableError:
        place = (_data_folder() or _cache()) / self.path
        return UnavailableError(f"{self.name} is not available: {reason}. Get {source} and put it at {place}")


def _data_folder() -> Path | None:
    folder = os.environ.get("VIEWBENCH_DATA")
    return Path(folder).expanduser() if folder else None


def _cache() -> Path:
    import pooch

    return pooch.os_cache("viewbench")


CATALOGUE: dict[str, Entry] = {
    name: Entry(name, **table | {key: tuple(table.get(key, ())) for key in ("widths", "views")})
    for name, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
