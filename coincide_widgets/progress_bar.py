"""The bar that a stage of work draws, once it has lasted a second, in a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    look: dict[str, Any] = {"delay": 1.0, "leave": False, "bar_format": layout, "disable": None}
    if hasattr(sys.stderr, "parent_header"):  # as a kernel's has
        look |= {"file": _CellLine(), "disable": False, "ncols": 70}
    with tqdm(total=1.0, desc=label, **look) as bar:
        yield lambda fraction: bar.update(fraction - bar.n)


class _CellLine:
    """A line of a cell's output that ends empty.

    The widget of ``tqdm.auto``, once closed, shows "model not found" when the page is reloaded.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        self._shown: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        content = {"text/plain": text.strip()} if text.strip() else {}
        if self._shown is not None:
            self._shown.update(content, raw=True)
        elif content:
            self._shown = display(content, raw=True, display_id=True)

    def flush(self) -> None:
        pass
