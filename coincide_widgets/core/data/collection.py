"""Several studies of one disease, with their patients in one fixed order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prepare.overlap import gene_overlap, match_case, overlap_warnings
from ..prepare.text import as_list, count, some
from ..qc.disease_match import DiseaseSignature
from ..qc.sample_qc import SampleQC, set_aside_notes
from ..qc.study_summary import StudySummary
from .result import Result, shareable
from .splitting import AnnDataLike, as_studies, from_rows
from .study import Study


@dataclass(frozen=True, repr=False, eq=False, init=False)
class Collection(Result):
    """Studies by name. Iterating gives the studies; every per-patient array follows `index`.

    Genes that the studies spell in different letter case are given one spelling. With
    ``study_key``, the studies or the AnnData given are split by that clinical column.

    Attributes
    ----------
    source
        The Python expression that loads these studies again; empty if they were made in memory.
    notes
        The files and studies that were left out on loading.
    returned
        The (study, sample) pairs that `put_back` made count.
    """

    studies: tuple[Study, ...]
    source: str
    notes: tuple[str, ...]
    returned: tuple[tuple[str, str], ...]

    def __init__(
        self,
        studies: Iterable[Study] | Study | AnnDataLike,
        *,
        study_key: str | None = None,
        source: str = "",
        notes: Iterable[str] = (),
    ) -> None:
        if study_key is not None and isinstance(studies, Collection) and studies.source:
            source = source or f"cw.Collection({studies.source}, study_key={study_key!r})"
        studies = as_studies(studies, study_key)
        if not studies or not all(isinstance(study, Study) for study in studies):
            raise InputError(
                "A collection needs a list of one or more studies. Read a folder with cw.load, a "
                "file with cw.read_study, or a DataFrame with cw.Study."
            )
        names = pd.Index([study.name for study in studies])
        if names.has_duplicates:
            raise InputError(
                f"Several studies are named {some(names[names.duplicated()])}. Rename all but one."
            )
        spellings = match_case([study.expression.index for study in studies])
        vars(self).update(
            studies=tuple(map(_respelled, studies, spellings)),
            source=source,
            notes=tuple(notes),
            returned=(),
        )

    def __iter__(self) -> Iterator[Study]:
        return iter(self.studies)

    def __len__(self) -> int:
        return len(self.studies)

    def __contains__(self, item: object) -> bool:
        return item in self.names or item in self.studies

    def __getitem__(self, name: str) -> Study:
        if name not in self.names:
            raise InputError(f"There is no study {name!r}. Choose from {', '.join(self.names)}.")
        return self.studies[self.names.index(name)]

    def only(self, names: Iterable[str]) -> "Collection":
        """These studies, in this order, without preparing them again."""
        names = as_list(names)
        source = self.source and f"{self.source}.only({names!r})"
        chosen = Collection([self[name] for name in names], source=source)
        vars(chosen)["returned"] = tuple(pair for pair in self.returned if pair[0] in names)
        return chosen

    def without(self, *names: str) -> "Collection":
        """The other studies, with the same verdicts unless an outlier or a repeat might change."""
        gone, pairs = {self[name].name for name in names}, self.sample_qc.pairs
        others = self.only(name for name in self.names if name not in gone)
        stays = pairs[["study", "other_study"]].isin(others.names).to_numpy()
        if (stays[:, 0] == stays[:, 1]).all() and not self.sample_qc.table["stranger"].any():
            qc = self.sample_qc.of_samples(np.isin(self.names, others.names)[self.study_codes])
            vars(others)["sample_qc"] = replace(qc, pairs=pairs[stays[:, 0]])
        return others

    def put_back(self, selection: str | np.ndarray | Iterable[tuple[str, str]]) -> "Collection":
        """A collection in which these samples count, whatever `quality` says of them.

        ``selection`` is as for `mask`, or a study's name for all that was set aside of it. A
        repeat that is put back counts as a patient of her own. Normal tissue brings its follow-up,
        unless the study names a tumour of the same patient, who then has it once.

        >>> import coincide_widgets as cw
        >>> studies = cw.demo()
        >>> bool(studies.put_back(studies.quality["normal"]).counted.all())
        True
        """
        if isinstance(selection, str):
            chosen = (self.study_codes == self.names.index(self[selection].name)) & self.set_aside
        else:
            chosen = self.mask(selection) & ~self.counted
        pairs = self.index[chosen].tolist()
        said = selection if isinstance(selection, str) else pairs
        source = self.source and f"{self.source}.put_back({said!r})"
        again = Collection(self.studies, source=source, notes=self.notes)
        vars(again)["returned"] = tuple(dict.fromkeys([*self.returned, *pairs]))
        return again

    @property
    def names(self) -> list[str]:
        return [study.name for study in self]

    @property
    def simulated(self) -> bool:
        return any(study.simulated for study in self)

    @cached_property
    def index(self) -> pd.MultiIndex:
        """The (study, sample) of every sample, study by study."""
        pairs = [(study.name, sample) for study in self for sample in study.expression.columns]
        return shareable(pd.MultiIndex.from_tuples(pairs, names=["study", "sample"]))

    @cached_property
    def study_codes(self) -> np.ndarray:
        """Each sample's study, as a position in `names`."""
        return np.repeat(np.arange(len(self)), [study.expression.shape[1] for study in self])

    @cached_property
    def sample_qc(self) -> SampleQC:
        """The verdicts that `quality`, `counted` and the like show."""
        return SampleQC.of(self.studies, self.index, self.mask(self.returned))

    @property
    def quality(self) -> pd.DataFrame:
        """A row a sample: its flags, the ``reason`` in words, and whether it is ``counted``.

        The flags are ``normal`` tissue, ``failed`` (or scrambled), ``stranger`` (an outlier study:
        of another disease, or inverted), ``repeat`` and ``put_back``. ``likeness`` is the
        sample's mean correlation with the two closest of its study.
        """
        return self.sample_qc.table.copy()

    @cached_property
    def counted(self) -> np.ndarray:
        """True for one sound tumour sample of each patient."""
        return _read_only(self.sample_qc.table["counted"].to_numpy())

    @cached_property
    def set_aside(self) -> np.ndarray:
        """True for normal tissue, failed samples and outlier studies, which get no subtype."""
        return _read_only(self.sample_qc.set_aside)

    @cached_property
    def patients(self) -> np.ndarray:
        """One number a patient, for each sample."""
        return _read_only(self.sample_qc.patients)

    @cached_property
    def once_in_study(self) -> np.ndarray:
        """As `counted`, for analyses of one study: also patients who count through another."""
        order = np.argsort(~self.counted, kind="stable")
        order = order[~self.set_aside[order]]
        keys = self.patients[order] * len(self) + self.study_codes[order]
        first = order[np.unique(keys, return_index=True)[1]]
        return _read_only(np.bincount(first, minlength=len(self.index)) > 0)

    @property
    def duplicates(self) -> pd.DataFrame:
        """Pairs of samples in different studies that come from one patient, with the evidence."""
        return self.sample_qc.pairs.query("study != other_study").reset_index(drop=True)

    @property
    def replicates(self) -> pd.DataFrame:
        """As `duplicates`, for pairs within a study that their names or profiles give away."""
        return self.sample_qc.pairs.query("study == other_study").reset_index(drop=True)

    @cached_property
    def kept(self) -> "Collection":
        """Without the studies that were set aside whole, and with the same verdicts."""
        keep = np.bincount(self.study_codes, ~self.set_aside) > 0
        if keep.all() or not keep.any():
            return self
        kept = self.only(name for name, stays in zip(self.names, keep, strict=True) if stays)
        vars(kept)["sample_qc"] = self.sample_qc.of_samples(keep[self.study_codes])
        return kept

    @cached_property
    def signature(self) -> DiseaseSignature:
        """What the counted patients have in common, to judge new samples by."""
        masks = (self.counted[self.study_codes == code] for code in range(len(self)))
        members = zip(self, masks, strict=True)
        return DiseaseSignature.fit(StudySummary.of(s, mask) for s, mask in members if mask.any())

    def mask(self, selection: np.ndarray | Iterable[tuple[str, str]]) -> np.ndarray:
        """A selection, given as (study, sample) pairs or as booleans, as booleans along `index`."""
        if isinstance(selection, pd.Series) and self._is_reordering(selection.index):
            selection = selection.reindex(self.index)
        items = selection if isinstance(selection, np.ndarray | pd.Series) else list(selection)
        if len(items) and pd.api.types.infer_dtype(items, skipna=False) == "boolean":
            if np.shape(items) != (len(self.index),):
                raise InputError(
                    f"The selection has {len(items):,} values, but there are "
                    f"{len(self.index):,} samples. Give one a sample, in the order of `index`."
                )
            return np.asarray(items, dtype=bool)
        if not all(isinstance(p, tuple | list | np.ndarray) and len(p) == 2 for p in items):
            raise InputError("Give a selection as (study, sample) pairs, or one boolean a sample.")
        pairs = [tuple(pair) for pair in items]
        positions = self.index.get_indexer(pairs) if pairs else np.empty(0, dtype=int)
        if unknown := [pair for pair, at in zip(pairs, positions, strict=True) if at < 0]:
            raise InputError(
                f"The selection names {count(len(unknown), 'unknown sample')}: {some(unknown)}. "
                f"Use (study, sample) pairs such as {self.index[0]}."
            )
        return np.bincount(positions, minlength=len(self.index)) > 0

    def _is_reordering(self, index: pd.Index) -> bool:
        return index.nlevels == 2 and len(index) == len(self.index) and self.index.isin(index).all()

    @cached_property
    def clinical(self) -> pd.DataFrame:
        """All clinical tables, stacked along `index`."""
        tables = [study.clinical.dropna(axis=1, how="all") for study in self]
        return pd.concat(tables).set_axis(self.index)

    @property
    def endpoints(self) -> list[str]:
        """Survival endpoints, the one with most patients first."""
        names = dict.fromkeys(name for study in self for name in study.outcomes)
        sizes = {name: len(self.outcome(name)) for name in names}
        return sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])

    def outcome(self, endpoint: str) -> pd.DataFrame:
        """``time`` and ``event`` by (study, sample), each patient once, under her counted sample.

        Where that sample lacks the endpoint, another sample of hers supplies it.
        """
        parts = {s.name: s.outcomes[endpoint] for s in self if endpoint in s.outcomes}
        if not parts:
            known = some((name for study in self for name in study.outcomes), 12)
            remedy = (
                f"Choose from {known}." if known else "Add times and events to the clinical tables."
            )
            raise InputError(f"No study has the endpoint {endpoint!r}. {remedy}")
        return self.once_a_patient(pd.concat(parts, names=["study", "sample"]))

    def once_a_patient(self, outcome: pd.DataFrame) -> pd.DataFrame:
        """Follow-up by (study, sample) with each patient's own row, or else her longest."""
        rows = self.index.get_indexer(outcome.index)
        standing = np.full(self.patients.max() + 1, -1)
        standing[self.patients[self.counted]] = np.flatnonzero(self.counted)
        under = np.where(self.counted[rows], rows, standing[self.patients[rows]])
        order = np.lexsort((~outcome["event"].to_numpy(bool), -outcome["time"], under != rows))
        order = order[under[order] >= 0]
        order = order[np.unique(under[order], return_index=True)[1]]
        outcome = outcome.iloc[order].set_axis(self.index[under[order]])
        # Only some studies may record competing events or delayed entry.
        if "competing" in outcome:
            outcome = outcome.assign(competing=outcome["competing"].isin([True]))
        return outcome.fillna({"entry": 0.0})

    @cached_property
    def shared_genes(self) -> pd.Index:
        """The genes that every study has, in the first study's order."""
        genes = self.studies[0].expression.index
        for study in self.studies[1:]:
            genes = genes[genes.isin(study.expression.index)]
        return genes

    def overlap(self) -> pd.DataFrame:
        """By study: its kind of identifiers, its genes, and how many the rest share without it."""
        return gene_overlap({study.name: study.expression.index for study in self})

    def warnings(self) -> list[str]:
        """The studies that share too few genes, the likely cause, and what leaving out gains."""
        return overlap_warnings({study.name: study.expression.index for study in self})

    def sizes(self) -> str:
        """How many studies, samples and shared genes there are, and who does not count."""
        kind = "simulated " if self.simulated else ""
        repeats = int(self.sample_qc.table["repeat"].sum())
        sizes = (
            f"{count(len(self), kind + 'study', kind + 'studies')}, "
            f"{count(len(self.index), 'sample')}, "
            f"{count(len(self.shared_genes), 'gene')} in every study."
        )
        again = [f"{count(repeats, 'sample')} of a patient already counted."] if repeats else []
        return " ".join([sizes, *again, *set_aside_notes(self.sample_qc)])

    def methods(self) -> str:
        studies = " and studies for outlying or inverted expression," * (len(self) > 1)
        return (
            f"Samples were checked for correlation with the rest of their study,{studies} and "
            "repeated patients were identified by ID and by expression profile. One tumour sample "
            f"of each patient was analysed: {self.counted.sum():,} of {len(self.index):,} samples."
        )

    def headline(self) -> str:
        return " ".join([self.sizes(), *self.warnings(), *self.notes])

    def summary(self) -> pd.DataFrame:
        masks = {"repeats": self.sample_qc.table["repeat"].to_numpy(), "set aside": self.set_aside}
        uncounted = {
            name: np.bincount(self.study_codes[mask], minlength=len(self))
            for name, mask in masks.items()
            if mask.any()
        }
        return pd.DataFrame(
            {
                "genes": [study.expression.shape[0] for study in self],
                "samples": [study.expression.shape[1] for study in self],
                **uncounted,
                "scale": [study.scale.kind for study in self],
                "endpoints (events)": [
                    ", ".join(f"{name} ({o['event'].sum()})" for name, o in study.outcomes.items())
                    for study in self
                ],
            },
            index=pd.Index(self.names, name="study"),
        )


Studies: TypeAlias = Collection | Study | Iterable[Study] | AnnDataLike


def as_collection(studies: Studies, study_key: str | None = None) -> Collection:
    """Whatever takes a collection also takes one study, a list of them, or an AnnData."""
    if isinstance(studies, Collection) and study_key is None:
        return studies
    return Collection(studies, study_key=study_key)


def with_groups(
    data: Studies, study_key: str | None, *groups: Any
) -> tuple[Collection, *tuple[Any, ...]]:
    """The collection, and groups or selections that follow an AnnData's rows put in its order."""
    studies = as_collection(data, study_key)
    if isinstance(data, AnnDataLike):
        groups = tuple(from_rows(each, data.obs_names, studies.index) for each in groups)
    return studies, *groups


def _read_only(values: np.ndarray) -> np.ndarray:
    values = values.copy()
    values.flags.writeable = False
    return values


def _respelled(study: Study, genes: pd.Index) -> Study:
    changed = genes != study.expression.index
    if not changed.any():
        return study
    note = f"Matched the letter case of {count(changed.sum(), 'gene')} to the other studies."
    return study._with(expression=study.expression.set_axis(genes), notes=(*study.notes, note))
