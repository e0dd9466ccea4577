"""Downloading one file into the cache."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from ..core.errors import InputError
from ..core.progress import stage

RETRIES = 2


class NotOnServer(InputError):
    """The server answered that it has no such file."""


class _Absent(Exception):
    """Not a ValueError, so that pooch does not ask again."""


class _Progress:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, advance: Callable[[float], None]) -> None:
        self.advance, self.total, self.done = advance, 0, 0

    def update(self, size: int) -> None:
        self.done += size
        self.advance(min(1.0, self.done / self.total) if self.total else 0.0)

    def reset(self) -> None:
        self.done = 0

    close = reset


def cache_folder() -> Path:
    """Where downloads are kept. Each mirror has a folder of its own."""
    import pooch

    folder = Path(os.environ.get("COINCIDE_CACHE") or pooch.os_cache("coincide_widgets"))
    mirror = os.environ.get("COINCIDE_MIRROR")
    if mirror:
        folder /= f"mirror-{hashlib.sha256(mirror.encode()).hexdigest()[:8]}"
    return folder.expanduser()


def _mirrored(address: str) -> str:
    mirror = os.environ.get("COINCIDE_MIRROR")
    return f"{mirror.rstrip('/')}/{address.partition('://')[2]}" if mirror else address


def download(address: str, folder: str, name: str = "", *, md5: str | None = None) -> Path:
    """The cached copy of ``address``, downloaded if need be. It is whole or absent."""
    import pooch
    import requests

    name = name or Path(urlsplit(address).path).name
    address, target = _mirrored(address), cache_folder() / folder / name
    store = pooch.Pooch(
        target.parent,
        "",
        registry={name: md5 and f"md5:{md5}"},
        urls={name: address},
        retry_if_failed=RETRIES,
    )
    by_hand = f"To go on by hand, download {address} and save it as {target}"

    def transfer(url: str, file: str, owner: pooch.Pooch) -> None:
        with stage(f"Downloading {name}") as advance:
            try:
                pooch.HTTPDownloader(_Progress(advance), chunk_size=1 << 18)(url, file, owner)
            except requests.HTTPError as error:
                if error.response is not None and error.response.status_code in (403, 404):
                    raise _Absent from error
                raise

    pooch.get_logger().setLevel("WARNING")
    try:
        if checksums := os.environ.get("COINCIDE_CHECKSUMS"):
            store.load_registry(checksums)
        return Path(store.fetch(name, downloader=transfer))
    except _Absent:
        raise NotOnServer(f"The server has no {name}. Check the name. {by_hand}") from None
    except OSError as error:
        cause = type(error).__name__ if isinstance(error, requests.RequestException) else error
        raise InputError(
            f"{name} could not be downloaded ({cause}). Check the connection. {by_hand}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"{name} does not match its checksum, so it was discarded. Try again later. {by_hand}"
        ) from error
