"""The settings of head finding, tree induction and their evaluation."""

import math
from dataclasses import dataclass, field

from npbracket.errors import NpbracketError, check_choice
from npbracket.limits import MAX_SENTENCE_WORDS

# Chosen on the WSJ sample's sentences of 11 to 20 words, as were the two weights for trees.
SIGNAL_WEIGHTS = {
    "first_opens": -2.0,
    "second_opens": 1.0,
    "second_closes": -0.5,
    "diversity": 2.0,
    "frequency": -0.5,
    "substitution": 0.0,
}
_MAX_CLASSES = 256  # their trigrams are counted densely


@dataclass
class HeadSettings:
    vocabulary: int = 50_000
    """The commonest word forms; those of the treebank are added."""

    classes: int = 32
    """Word classes to induce. The sentence boundary is one."""
    clusterings: int = 6
    """Scores are averaged over this many inductions."""
    weights: dict[str, float] = field(default_factory=SIGNAL_WEIGHTS.copy)
    """Positive where a high value of the signal makes the first word the head."""
    sharpness: float = 2.0
    distance: float = 2.0
    """An arc scores log σ(sharpness × head score), less `distance` × the log of its length."""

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

    def __post_init__(self) -> None:
        check_choice("heads.ties", self.ties, ("random", "left", "right"))
        for name in self.weights:
            check_choice("A key of heads.weights", name, SIGNAL_WEIGHTS)
        numbers = [*self.weights.values(), self.sharpness, self.distance]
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
