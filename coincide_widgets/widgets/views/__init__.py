"""The explorer's views. Each is a module whose ``draw(page)`` fills a `Page`."""

from importlib import import_module
from typing import Any

from ..render.page import Page

# By section. A view's key is its module's name and its value of `Explorer.tab`. It has a title,
# and the question that it opens with for as long as it has no answer.
_VIEWS = {
    "Biology": {
        "enrichment": ("Enrichment", "Which gene sets set the selected patients apart?"),
        "markers": ("Markers", "Which genes mark each subtype?"),
        "programs": ("Programs", "Which genes rise and fall together in several studies?"),
        "heatmap": ("Heatmap", "How does each patient show her subtype?"),
        "gsea": ("GSEA", "Do other tests find the same gene sets?"),
    },
    "Patients": {
        "clinical": ("Clinical", "Which clinical features go with the groups?"),
        "table_one": ("Table 1", "How do the groups' patients differ?"),
        "outcomes": ("Outcomes", "Does survival differ between the groups?"),
        "compare": ("Compare", "How does one group differ from another?"),
    },
    "Trust": {
        "evidence": ("Evidence", "How far can the subtypes be trusted?"),
        "consensus": ("Consensus", "What does one study find on its own?"),
        "quality": ("Map quality", "Does the map show biology or batch?"),
        "baselines": ("Concatenation", "What would joining all studies in one matrix find?"),
        "studies": ("Studies", ""),
    },
    "New data": {
        "placement": ("New patients", "Which subtypes do new patients have?"),
        "validate": ("Validate", "Do the subtypes hold in a cohort that did not shape them?"),
        "matching": ("Match maps", "Do two maps have the same clusters?"),
    },
    "Share": {
        "share": ("Save and export", ""),
        "panel": ("Gene panel", "Which few genes are enough to call the subtypes?"),
    },
}
SECTIONS = {name: {tab: title for tab, (title, _) in own.items()} for name, own in _VIEWS.items()}
TITLES = {tab: title for section in SECTIONS.values() for tab, title in section.items()}
_QUESTIONS = {tab: asked for own in _VIEWS.values() for tab, (_, asked) in own.items() if asked}


def draw(page: Page) -> dict[str, Any]:
    """The view's content, as the browser takes it."""
    with page.section():
        import_module(f".{page.tab}", __name__).draw(page)
    if page.tab in _QUESTIONS and not page.answered:
        page.blocks.insert(0, {"kind": "text", "text": _QUESTIONS[page.tab], "tone": "question"})
    return {"tab": page.tab, "blocks": page.blocks}
