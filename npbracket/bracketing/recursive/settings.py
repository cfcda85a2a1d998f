"""The settings of a recursive model."""

from dataclasses import dataclass, field

from npbracket.errors import NpbracketError


@dataclass
class RecursiveSettings:
    """The size of the network, and what it learns from. `TrainingSettings` has the rest."""

    width: int = 96
    """The dimensions of the vectors that are composed."""
    context_layers: int = 0
    """Layers of a BiLSTM that reads the phrase's words before they are composed."""
    dropout: float = 0.2
    vectors: bool = True
    """Whether words bring their vectors from the space. Without them, the model is a control."""
    phrases_per_epoch: list[int] = field(default_factory=lambda: [10_000])
    """The most that an epoch draws from each source. The last number serves for the rest."""
    encoder_learning_rate: float = 1e-4
    frozen_share: float = 0.5
    """The share of an encoder's layers, from the bottom, that is not fine-tuned."""
    context_words: int = 3
    """How many words of the sentence an encoder reads on each side of the phrase."""

    def __post_init__(self) -> None:
        sizes = self.width, min(self.phrases_per_epoch, default=0), self.encoder_learning_rate
        if min(sizes) <= 0:
            raise NpbracketError(
                "recursive.width, phrases_per_epoch and encoder_learning_rate must be above 0."
            )
        if min(self.context_layers, self.context_words) < 0:
            raise NpbracketError("recursive.context_layers and context_words cannot be negative.")
        if not (0 <= self.dropout < 1 and 0 <= self.frozen_share <= 1):
            raise NpbracketError("recursive.dropout and frozen_share must lie between 0 and 1.")
