"""Downloading one file into the cache."""

import hashlib
import math
import os
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ...core.errors import InputError
from ...core.runtime.progress import stage
from ..files import read_bytes
from ..formats.detection import identify

if TYPE_CHECKING:
    import requests

RETRIES = 2
LONGEST_WAIT = 120
Check = Callable[[Path], object]


class NotOnServer(InputError):
    """The server answered that it has no such file, or that it will not give it."""


class _Final(Exception):
    """A failure that asking again will not mend. It is no ValueError, so pooch gives up."""

    def __init__(self, cause: str, absent: bool = False) -> None:
        self.cause, self.absent = cause, absent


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


def of_format(*kinds: str) -> Check:
    """A check that a file is of one of these formats, as `identify` names them."""

    def check(path: Path) -> None:
        if identify(path) not in kinds:
            raise InputError(f"It is not of the expected format ({', '.join(kinds)}).")

    return check


def download(
    address: str, folder: str, name: str = "", *, check: Check, md5: str | None = None
) -> Path:
    """The cached copy of ``address``, downloaded if need be. It is whole and passes ``check``."""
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
    # A file that was saved by hand may be its owner's only copy, so it is only moved aside.
    if target.is_file() and _fault(target, check):
        target.replace(target.with_name(f"{name}.unreadable"))
    attempts = iter(range(RETRIES, -1, -1))

    def transfer(url: str, file: str, _: pooch.Pooch) -> None:
        _transfer(url, Path(file), f"Downloading {name}", last=not next(attempts))
        if not md5 and (fault := _fault(Path(file), check) or _fault(Path(file), _is_whole)):
            raise _Final(f"The server sent something else than {name}. {fault} Try again later.")

    pooch.get_logger().setLevel("WARNING")
    try:
        if checksums := os.environ.get("COINCIDE_CHECKSUMS"):
            store.load_registry(checksums)
        return Path(store.fetch(name, downloader=transfer))
    except _Final as final:
        raise (NotOnServer if final.absent else InputError)(f"{final.cause} {by_hand}") from None
    except OSError as error:
        cause = type(error).__name__ if isinstance(error, requests.RequestException) else error
        raise InputError(
            f"{name} could not be downloaded ({cause}). Check the connection. {by_hand}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"{name} does not match its checksum, so it was discarded. Try again later. {by_hand}"
        ) from error


def _fault(path: Path, check: Check) -> str:
    """The first sentence of what ``check`` holds against the file."""
    try:
        check(path)
    except InputError as error:
        return str(error).removeprefix(f"{path}: ").partition(". ")[0].rstrip(".") + "."
    return ""


def _is_whole(path: Path) -> None:
    """A packed file shows a cut only at its end. An archive's shows when it is unpacked."""
    if read_bytes(path, 262)[257:] != b"ustar":
        read_bytes(path)


def _transfer(url: str, file: Path, label: str, last: bool) -> None:
    import requests

    headers = {"User-Agent": f"coincide_widgets/{version('coincide_widgets')}"}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        if not response.ok:
            _refused(response, last)
        size, done = response.headers.get("Content-Length", ""), 0
        total = int(size) if size.isdigit() else 0
        with stage(label) as advance, file.open("wb") as content:
            for chunk in response.iter_content(1 << 18):
                done += content.write(chunk)
                advance(min(1.0, done / total) if total else 0.0)


def _refused(response: "requests.Response", last: bool) -> None:
    """Raise for a status of failure, after any wait that the server asks for."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    code, name = response.status_code, Path(urlsplit(response.url).path).name or "such file"
    status = f"HTTP {code} {response.reason or ''}".strip()
    try:
        wait = math.ceil(Retry().parse_retry_after(response.headers.get("Retry-After", "0")))
    except InvalidHeader:
        wait = 0
    if wait > LONGEST_WAIT or (wait and last):
        raise _Final(f"The server ({status}) asks for a wait of {wait:,} seconds. Try again then.")
    if wait:
        with stage(f"Waiting {wait} s, as the server asks") as advance:
            for second in range(wait):
                time.sleep(1)
                advance((second + 1) / wait)
    elif code in (404, 410):
        raise _Final(f"The server has no {name} ({status}). Check the name.", absent=True)
    elif code < 500 and code not in (408, 429):
        # Amazon's storage, which serves cBioPortal and Xena, answers so for an unknown name too.
        cause = f"The server refused the request ({status}). Check the name, or try later."
        raise _Final(cause, absent=code == 403)
    elif last:
        raise _Final(f"The server failed ({status}). Try again later.")
    response.raise_for_status()
