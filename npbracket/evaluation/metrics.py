"""The types of what a run writes to metrics.json, and of what the sweep report reads there.

They are typed dictionaries, so they are JSON as they stand, and mypy checks each key both where a
task writes it and where the report reads it. Every key is optional: a task gives what it measured.
A score is None where it is undefined, such as an accuracy over no phrases.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

PMI_AND_POS = "pmi + pos"
SHUFFLED_VECTORS = "shuffled vectors"
NO_VECTORS = "no vectors"

Curves = Mapping[str, Sequence[Mapping[str, float]]]
"""For each model that was trained, every epoch's `training` and `validation` loss."""


class Accuracy(TypedDict, total=False):
    """The share of phrases that one model or control got right, with its 95% interval."""

    name: str
    phrases: int
    accuracy: float | None
    low: float
    high: float
    ANN: float | None
    NNN: float | None
    p: float
    """For a control, the p value of McNemar's test between it and the run's own model."""


class Agreement(TypedDict, total=False):
    """The rank correlation between a model's scores and people's ratings."""

    spearman: float | None
    """This is over the items that the model covers. With `by_type`, it is the types' mean."""
    interval: Sequence[float] | None
    """The ends of the 95% interval of the main score."""
    coverage: float
    items: int
    by_name: Mapping[str, float | None]
    """The correlation in each row of results.tsv."""
    by_type: Mapping[str, "Agreement"]
    """The same figures for each type of phrase, such as AN and NN."""


class Relations(TypedDict, total=False):
    """How well a classifier names the relation within a compound, given its vector."""

    f1: float | None
    """Weighted F1, with the compounds that are not covered as wrong. It is the splits' mean."""
    interval: Sequence[float] | None
    coverage: float
    items: int
    by_split: Mapping[str, "Relations"]
    strength: float
    """For one split, the inverse penalty that its validation part chose."""
    baselines: Mapping[str, "Relations"]
    """The same for the head word alone, and for both words concatenated."""
    gain: float
    """For a baseline, how much the phrase's vector gains over it, on what both cover."""
    p: float


class Reconstruction(TypedDict, total=False):
    """How close composed vectors come to the observed vectors of phrases that were held out."""

    name: str
    phrases: int
    cosine: float
    rank_q1: int
    rank_median: int
    rank_q3: int
    rank_5_or_better: float
    rank_cap: int
    """Any worse rank counts as this one."""


class Reconstructions(TypedDict, total=False):
    """Reconstruction where the modifier was seen in training, and where it never was."""

    held_out: Reconstruction
    new_modifiers: Reconstruction


class Cost(TypedDict, total=False):
    """What it took to fit the composition model."""

    method: str
    parameters: int
    seconds: float
    phrases: int
    """How many observed phrases it learnt from."""
    memory_mb: float | None
    curves: Curves


class HeadScores(TypedDict, total=False):
    """How often one method of finding heads agrees with a treebank."""

    accuracy: float | None
    accuracy_adjacent: float | None
    undirected: float | None


class Objective(TypedDict):
    """The score on development data by which a search compares its trials."""

    name: str
    value: float
    maximise: bool


class Metrics(Agreement, total=False):
    """All that a task can report. A task that scores ratings fills the keys of `Agreement`."""

    accuracy: float | None
    accuracy_ann: float | None
    accuracy_nnn: float | None
    by_kind: Mapping[str, Accuracy]
    """Accuracy on each kind of phrase, such as those with a name or a preposition."""
    head_accuracy: float | None
    calibration_error: float
    controls: Mapping[str, Accuracy]

    own_accuracy: float | None
    """A sweep's report keeps the accuracy here, where it scores runs on the phrases they share."""

    development_accuracy: float | None
    development_phrases: int
    objective: Objective
    strength: float

    test_set: str
    """A hash of the gold phrases, learnt ones too. Runs that share it were set the same test."""
    phrases: int
    labels: int
    """How many labelled phrases there were to learn from."""
    phrases_scored: int
    phrases_learnt_from: int
    """How many phrases were left out of every score, as the model had been trained on them."""
    phrases_with_unknown_words: int
    refused: int
    """How many of the scored phrases got no answer. They count as wrong."""
    fallback_share: float

    cosine: float
    reconstruction: Reconstructions
    similarity: Agreement
    bird: Agreement
    plausibility: Agreement
    compositionality: Agreement
    relations: Relations
    f1: float | None

    methods: Mapping[str, HeadScores]
    auc_last: float | None
    auc_first: float | None
    composition_auc_last: float | None
    composition_auc_first: float | None
    coordination: Mapping[str, Any]

    cost: Cost
    curves: Curves
    origin: Mapping[str, Any]
