"""The settings of head finding, tree induction and their evaluation."""

import math
from dataclasses import dataclass, field

from npbracket.common.limits import MAX_SENTENCE_WORDS
from npbracket.errors import NpbracketError, check_choice

# Chosen on the WSJ sample's sentences of 11 to 20 words, as were the two weights for trees.
SIGNAL_WEIGHTS = {
    "first_opens": -2.0,
    "second_opens": 1.0,
    "second_closes": -0.5,
    "diversity": 2.0,
    "frequency": -0.5,
    "substitution": 0.0,
}

# Fitted to EWT by `python -m benchmarks.head_weights`. A name with __ is a product of two signals.
CONTENT_WEIGHTS = {
    "constant": -1.45,
    "composition": 1.05,
    "frequency": -3.09,
    "substitution": 0.55,
    "adjacent": -0.46,
    "reversed": 0.43,
    "separated": 0.33,
    "first_after_modal": 0.72,
    "first_after_subject": 0.65,
    "first_before_article": 0.62,
    "first_before_object": 0.77,
    "first_before_preposition": 1.24,
    "first_before_boundary": 0.49,
    "second_after_article": -0.81,
    "second_after_preposition": 0.53,
    "second_name": 0.72,
    "second_capital": 2.33,
    "first_after_modal__second_after_article": 0.38,
    "first_after_preposition__second_capital": 1.29,
    "first_after_subject__second_before_boundary": 0.33,
    "first_before_article__second_before_preposition": 0.47,
}
NEIGHBOUR_TRAITS = [
    *(f"after_{cue}" for cue in ("article", "modal", "subject", "preposition")),
    *(f"before_{cue}" for cue in ("article", "object", "preposition", "boundary")),
]
TRAITS = [*NEIGHBOUR_TRAITS, "name"]
"""What a content finder measures of each word. A saved one has a row for each, in this order."""
CONTENT_FACTORS = [
    *("constant", "composition", "adjacent", "reversed", "separated", *SIGNAL_WEIGHTS),
    *(f"{word}_{trait}" for word in ("first", "second") for trait in (*TRAITS, "capital")),
]
FUNCTION, CONTENT = "function", "content"
_ARC_WEIGHTS = {FUNCTION: (2.0, 2.0), CONTENT: (1.0, 0.5)}
TIMES = "__"
_MAX_CLASSES = 256  # their trigrams are counted densely


@dataclass
class HeadSettings:
    """How a head finder is trained, and which of a treebank's sentences it is scored on."""

    vocabulary: int = 50_000
    """The commonest word forms; those of the treebank are added."""

    classes: int = 32
    """Word classes to induce. The sentence boundary is one."""
    clusterings: int = 6
    """Scores are averaged over this many inductions."""
    weights: dict[str, float] = field(default_factory=SIGNAL_WEIGHTS.copy)
    """Positive where a high value of the signal makes the first word the head."""
    sharpness: float | None = None
    distance: float | None = None
    """An arc scores log σ(sharpness × head score), less `distance` × the log of its length.

    Each convention has its own defaults.
    """

    dimensions: int = 300
    """Of the paper's LSA spaces."""
    bigrams: int = 50_000
    """The commonest bigrams shape those spaces; any other is projected into them."""
    documents: int = 100_000
    """In the global space. Each is one sentence, or as many as it takes to keep to this number."""

    min_words: int = 1
    max_words: int = 10
    """Sentences of these lengths, without punctuation, are scored."""
    treebank_text: bool = True
    """Whether evaluation adds the treebank's words, without labels, to the corpus."""
    ties: str = "random"
    """The head when neither word scores higher: `random`, `left` or `right`."""

    convention: str = FUNCTION
    """`function` makes prepositions and auxiliaries heads, and `content` makes them dependents."""
    content_weights: dict[str, float] = field(default_factory=CONTENT_WEIGHTS.copy)
    """Under the content convention, these take the place of `weights`."""

    def __post_init__(self) -> None:
        check_choice("heads.ties", self.ties, ("random", "left", "right"))
        for name in self.weights:
            check_choice("A key of heads.weights", name, SIGNAL_WEIGHTS)
        for factor in (factor for name in self.content_weights for factor in name.split(TIMES)):
            check_choice("A signal in heads.content_weights", factor, CONTENT_FACTORS)
        self._check_convention()
        numbers = [*self.signal_weights.values(), *self.arc_weights]
        if not all(map(math.isfinite, numbers)):
            raise NpbracketError("The weights under heads must be finite numbers.")
        for name in ("vocabulary", "clusterings", "dimensions", "bigrams", "documents"):
            if getattr(self, name) < 1:
                raise NpbracketError(f"heads.{name} must be at least 1.")
        if not 3 <= self.classes <= _MAX_CLASSES:
            raise NpbracketError(f"heads.classes must lie between 3 and {_MAX_CLASSES}.")
        if not 1 <= self.min_words <= self.max_words <= MAX_SENTENCE_WORDS:
            raise NpbracketError(
                f"Keep to 1 <= heads.min_words <= heads.max_words <= {MAX_SENTENCE_WORDS}."
            )

    @property
    def signal_weights(self) -> dict[str, float]:
        """The weight of each signal that the chosen convention uses."""
        if self.convention == CONTENT:
            return self.content_weights
        return {name: self.weights.get(name, 0) for name in SIGNAL_WEIGHTS}

    @property
    def arc_weights(self) -> list[float]:
        """The sharpness and the weight of distance, as given or else as the convention has them."""
        pairs = zip((self.sharpness, self.distance), _ARC_WEIGHTS[self.convention], strict=True)
        return [default if given is None else given for given, default in pairs]

    def _check_convention(self) -> None:
        check_choice("heads.convention", self.convention, (FUNCTION, CONTENT))
        if self.convention == CONTENT and self.weights != SIGNAL_WEIGHTS:
            raise NpbracketError(
                "heads.weights is not read with heads.convention=content. "
                "Set heads.content_weights instead."
            )
        if self.convention == FUNCTION and self.content_weights != CONTENT_WEIGHTS:
            raise NpbracketError("heads.content_weights needs heads.convention=content.")
        if not self.signal_weights:
            raise NpbracketError("heads.content_weights is empty. Give at least one signal.")
