"""How studies were prepared, in a journal's words."""

from collections.abc import Mapping, Sequence

from ..data.notes import of_kind
from .text import listed

_BEFORE_SCALING = {
    "rma": "Arrays were summarised by RMA",
    "transcripts summed": "Transcripts were summed to genes",
}
_AFTER_SCALING = {
    "genes collapsed": "A gene with several rows was represented by its most variable one",
    "proteins collapsed": "A gene with several protein groups was represented by its best detected",
    "values imputed": "Missing values were replaced by the gene's median",
    "undetected imputed": "Undetected intensities were replaced by their expectation under a "
    "probit dropout model, with a limit of detection for each sample",
}


def preparation_methods(studies: Mapping[str, tuple[str, Sequence[str]]]) -> list[str]:
    """A sentence for each step, from the studies' transforms and notes, by name."""

    def steps(words_by_kind: dict[str, str]) -> dict[str, list[str]]:
        return {
            words: [name for name, (_, notes) in studies.items() if of_kind(notes, kind)]
            for kind, words in words_by_kind.items()
        }

    scaling: dict[str, list[str]] = {}
    for name, (transform, _) in studies.items():
        done = "not transformed further" if transform == "none" else f"converted to {transform}"
        scaling.setdefault(f"Expression values were {done}", []).append(name)
    return [
        f"{words}." if len(names) == len(studies) else f"{words} in {listed(names)}."
        for words, names in (steps(_BEFORE_SCALING) | scaling | steps(_AFTER_SCALING)).items()
        if names
    ]
