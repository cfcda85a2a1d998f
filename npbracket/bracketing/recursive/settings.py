"""The settings of a recursive model, and the one table of their defaults."""

from dataclasses import dataclass
from typing import NamedTuple

from npbracket.errors import NpbracketError

DEFAULT_ENCODER = "FacebookAI/roberta-base"
FINE_TUNING_RATE = 0.001
ADAPTER_RATE, WHOLE_ENCODER_RATE = 0.0005, 0.0001


class Defaults(NamedTuple):
    """What serves for the settings that are None, whether they come from Python or from Hydra."""

    width: int
    dropout: float
    epochs: int
    batch_size: int
    learning_rate: float


WITHOUT_ENCODER = Defaults(width=96, dropout=0.2, epochs=8, batch_size=64, learning_rate=0.003)
WITH_ENCODER = Defaults(width=128, dropout=0.1, epochs=3, batch_size=32, learning_rate=0.001)


@dataclass
class RecursiveSettings:
    """The size of the network, and what it learns from. `TrainingSettings` has the rest."""

    width: int | None = None
    """The dimensions of the vectors that are composed."""
    context_layers: int = 0
    """Layers of a BiLSTM that reads the phrase's words before they are composed."""
    dropout: float | None = None
    vectors: bool = True
    """Whether words bring their vectors from the space. Without them, the model is a control."""
    phrases_per_epoch: list[int] | None = None
    """The most that an epoch draws from each source, if not all. The last number repeats."""
    retyped_share: float = 0.0
    """The share of the phrases that an epoch shows in lower case or with capitals."""
    replay: float = 1.0
    """How many shipped labels fine-tuning replays for each of yours."""
    regression_weight: float = 0.0
    """The weight of the paper's objective, which is to rebuild observed phrase vectors."""
    adapter_rank: int = 32
    """The rank of an encoder's adapters. With 0, its own weights are fine-tuned."""
    encoder_learning_rate: float | None = None
    frozen_share: float = 0.5
    """The share of an encoder's layers, from the bottom, that is not fine-tuned."""
    context_words: int = 3
    """How many words of the sentence an encoder reads on each side of the phrase."""
    save_encoder: bool = False
    """Save the whole encoder with the model, for offline use, and not only its adapters."""

    def __post_init__(self) -> None:
        fewest = None if self.phrases_per_epoch is None else min(self.phrases_per_epoch, default=0)
        if any(
            n is not None and not n > 0 for n in (self.width, fewest, self.encoder_learning_rate)
        ):
            raise NpbracketError(
                "recursive.width, phrases_per_epoch and encoder_learning_rate must be above 0."
            )
        for name in (
            "context_layers",
            "context_words",
            "replay",
            "regression_weight",
            "adapter_rank",
        ):
            if not getattr(self, name) >= 0:
                raise NpbracketError(f"recursive.{name} cannot be negative.")
        shares = self.frozen_share, self.retyped_share
        if not (0 <= (self.dropout or 0) < 1 and all(0 <= share <= 1 for share in shares)):
            raise NpbracketError(
                "recursive.dropout, frozen_share and retyped_share must lie between 0 and 1."
            )
