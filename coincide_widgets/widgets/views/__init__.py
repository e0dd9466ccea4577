"""The explorer's tabs. Each is a module whose ``draw(page)`` fills a `Page`."""

from importlib import import_module

from ..packing import pack
from ..page import Page

TITLES = {
    "enrichment": "Enrichment",
    "markers": "Markers",
    "clinical": "Clinical",
    "outcomes": "Outcomes",
    "compare": "Compare",
    "gsea": "GSEA",
    "evidence": "Evidence",
    "consensus": "Consensus",
    "baselines": "Concatenation",
    "quality": "Map quality",
    "placement": "New patients",
    "matching": "Match maps",
    "studies": "Studies",
    "share": "Share",
}


def draw(tab: str, page: Page) -> None:
    with page.section():
        import_module(f".{tab}", __name__).draw(page)


def saying(tab: str, words: str) -> bytes:
    """A page that holds only these words."""
    return pack({"tab": tab, "blocks": [{"kind": "text", "text": words, "tone": "empty"}]})
