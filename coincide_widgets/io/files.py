"""From a path to bytes and text, whatever the compression."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from ..core.errors import InputError, naming
from ..core.runtime.quiet import quietly
from .limits import check_size

PathLike = str | os.PathLike[str]

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_PACKING = r"(?:\.(?:gz|bz2|xz|zip))*$"
_EXTENSIONS = "tsv|csv|txt|tab|tpm|xlsx|xlsm|xls|ods|parquet|gct|cls|gmt|gmx|rda|rdata|rds|h5ad"
_EXTENSIONS += "|soft|annot|maf|tar|tgz|cel|cdf|rcc|sf|results|dta|z?sav|sas7bdat|xpt"
_TOOL_SUFFIX = (
    r"(?i)(?:(?:^|[-._])(?:genes?|isoforms|quant|abundance|rsem|salmon|kallisto|(?:mark|de)dup)|[-._]?(?:ReadsPerGene"
    r"\.out|rna_seq|augmented_star_gene_counts|htseq|counts?|featureCounts|Aligned\."
    r"(?:sortedByCoord\.)?out|sorted|bam|sam))+$"
)
UNPACKING_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Give the path, and name it in any `InputError` raised in this block."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A path is needed here, not a {type(path).__name__}.")
    with naming(str(path)):
        yield Path(path).expanduser()


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Report the failure of a library's parser, which may raise anything on a damaged file."""
    try:
        # Parsers warn of old layouts and of their own future, and neither is the user's concern.
        with quietly():
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"It is damaged, cut short or not {what} ({type(error).__name__}: "
            f"{str(error)[:150]}). Download or save it again."
        ) from error


def extension(path: Path) -> str:
    """The format's extension, in lower case, behind any compression."""
    return Path(re.sub(_PACKING, "", path.name.lower())).suffix[1:]


def stem(path: Path) -> str:
    """The file's name without the extensions of its format and compression."""
    return re.sub(rf"(?i)(?:\.(?:{_EXTENSIONS}))*{_PACKING}", "", path.name) or path.name


def sample_names(paths: Sequence[Path]) -> list[str]:
    """The files' names without what the tools append; their folders, if those are all alike."""
    names = [re.sub(_TOOL_SUFFIX, "", stem(path)) for path in paths]
    folders = [
        re.sub(r"(?i)[-._](?:quant|salmon|kallisto|rsem)$", "", p.parent.name) for p in paths
    ]
    above = [path.parent.parent.name for path in paths]
    for candidates in (names, folders, above):
        if all(candidates) and len(set(candidates)) == len(paths):
            return candidates
    return [str(path) for path in paths]


def zipped_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]


def read_bytes(path: Path, head: int | None = None) -> bytes:
    """The unpacked content, or its first ``head`` bytes."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            stream = _unpacked(file, stack)
            if head is not None:
                return stream.read(head)
            content, packed = io.BytesIO(), path.stat().st_size
            check_size(packed, packed)
            if stream is file:
                return file.read(packed)
            while chunk := stream.read(1 << 24):
                content.write(chunk)
                check_size(content.tell(), file.tell())
                # The part read so far foretells the whole, so a huge file is refused at once.
                check_size(content.tell() * packed // file.tell() // 2, packed)
            return content.getvalue()
    except FileNotFoundError:
        raise InputError("There is no such file. Check the path.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"It cannot be opened ({error.strerror}). Give a readable file.") from None
    except (OSError, *UNPACKING_ERRORS) as error:
        raise InputError(f"It is cut short or damaged ({error}). Download it again.") from error


def _unpacked(file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    magic = file.read(6)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if magic.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        members = zipped_files(archive)
        if len(members) == 1:
            check_size(members[0].file_size, size)
            return stack.enter_context(archive.open(members[0]))
        file.seek(0)
    for signature, opener in _OPENERS.items():
        if magic.startswith(signature):
            return stack.enter_context(opener(file))
    return file


def decode(data: bytes) -> str:
    """The text in these bytes, with plain line ends."""
    # Numbers and codes defeat its scoring of prose, so that is given next to nothing to score.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    text = "\0" if match is None else str(match)
    if "\0" in text or re.search(r"[\x01-\x08\x0e-\x19]", text[:4096]):
        raise InputError(
            "It is binary, or text in none of UTF-8, UTF-16 and Windows-1252. Check that it is "
            "the right file, and save it as UTF-8."
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError("The file is empty. Download or save it again.")
    if re.match(r"(?i)\s*<(?:!doctype|html|\?xml)|version https://git-lfs", text[:200]):
        raise InputError("It is a web page, XML or a Git LFS pointer. Download the data itself.")
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def whole_lines(head: bytes) -> bytes:
    """The start of a text without its last line, which may end in the middle of a character."""
    end = head.rfind(b"\n") + 1
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return head[: end + end % 2 or None]
    return head[:end] or head.rstrip(bytes(range(128, 256)))


def read_text(path: Path) -> str:
    return decode(read_bytes(path))
