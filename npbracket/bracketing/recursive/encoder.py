"""A pretrained encoder beneath the recursive network, fine-tuned with it."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from npbracket.common.encoder import encoder_folder, is_folder
from npbracket.common.word_encoder import Context, Tokens, WordEncoder, around, file_checksums
from npbracket.errors import needs_extra
from npbracket.language.typography import plain_typography

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_FOLDER = "encoder"


@dataclass(frozen=True)
class EncoderDesign:
    """All that is saved of an encoder beside its adapters."""

    source: str
    revision: str | None = None
    depth: float = 1
    context_words: int = 3
    adapter_rank: int = 0
    frozen_share: float = 1
    mixed_precision: bool = True
    """Whether it predicts in bfloat16 on a device that has it."""


class TunedEncoder(WordEncoder):
    """An encoder whose upper layers learn, through low-rank adapters or by their own weights."""

    def __init__(self, design: EncoderDesign) -> None:
        folder = encoder_folder(design.source, design.revision)
        super().__init__(str(folder), design.depth)
        # A folder may be gone when the model is next opened. A commit on the Hub stays.
        self.is_saved_whole = is_folder(design.source)
        self.design = replace(design, revision=None if self.is_saved_whole else folder.name)
        if design.adapter_rank:
            self._add_adapters()

    def train(self, mode: bool = True) -> "TunedEncoder":
        """Leave the encoder's dropout off under adapters, where it would cost a tenth of a step."""
        return super().train(mode and not self.design.adapter_rank)

    def start_tuning(self, adapter_rank: int, frozen_share: float, saves_whole: bool) -> None:
        """Let the encoder learn. One that has adapters goes on with those."""
        if not self.design.adapter_rank:
            self.design = replace(self.design, adapter_rank=adapter_rank, frozen_share=frozen_share)
            if adapter_rank:
                self._add_adapters()
            else:
                self.is_saved_whole = True
        self.is_saved_whole |= saves_whole
        for adapter in self._adapters():
            if adapter.merged:
                adapter.unmerge()
        tuned = self.tuned_weights()
        for name, weights in self.model.named_parameters():
            weights.requires_grad_(name in tuned)

    def finish_tuning(self) -> None:
        """Round the adapters as they are saved, and fold them in, so that they cost no time."""
        if self.design.adapter_rank:
            for weights in self.tuned_weights().values():
                weights.data = weights.data.half().float()
        for adapter in self._adapters():
            adapter.merge()

    def tuned_weights(self) -> dict[str, nn.Parameter]:
        """Return the weights that learn, by their names in `model`."""
        weights = dict(self.model.named_parameters())
        if self.design.adapter_rank:
            return {name: own for name, own in weights.items() if ".lora_" in name}
        return {name: weights[name] for name in self._in_upper_layers([*weights])}

    def _in_upper_layers(self, names: list[str]) -> list[str]:
        # Layers are counted by the names, as ALBERT runs one layer many times.
        layers = {name: int(n[1]) for name in names if (n := _LAYER_NUMBER.search(f".{name}."))}
        frozen = int(self.design.frozen_share * (1 + max(layers.values())))
        return [name for name, layer in layers.items() if layer >= frozen]

    def _add_adapters(self) -> None:
        with needs_extra("encoder"):
            from peft import LoraConfig, inject_adapter_in_model
            from transformers.pytorch_utils import Conv1D
        modules = self.model.named_modules()
        linear = [name for name, module in modules if isinstance(module, nn.Linear | Conv1D)]
        if targets := self._in_upper_layers(linear):
            rank = self.design.adapter_rank
            config = LoraConfig(r=rank, lora_alpha=rank, target_modules=targets)
            inject_adapter_in_model(config, self.model)

    def _adapters(self) -> list[Any]:
        return [module for module in self.model.modules() if hasattr(module, "lora_A")]

    def read(self, phrases: Sequence[Sequence[str]], sentences: Sequence[str | None]) -> Tokens:
        """Tokenise phrases of one length, each among its sentence's nearest words."""
        plain = [[plain_typography(word) for word in words] for words in phrases]
        return self.tokenise(plain, map(self._context, plain, sentences))

    def _context(self, words: Sequence[str], sentence: str | None) -> Context:
        if not (sentence and self.design.context_words):
            return " ", ""
        before, after = around(words, " ".join(plain_typography(sentence).split())) or ("", "")
        reach = self.design.context_words + 1
        return f" {' '.join(before.split(' ')[-reach:])}", " ".join(after.split(" ")[:reach])

    def words_and_pairs(
        self, tokens: Tokens, length: int, pair_words: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return states (phrases, words, size), and attention both ways (phrases, pairs, size)."""
        states, attention = self(tokens, length)
        later, earlier = pair_words.unbind()
        both_ways = torch.cat([attention[..., later, earlier], attention[..., earlier, later]], 1)
        return states, (both_ways.mT + 1e-3).sqrt()

    def save(self, folder: Path) -> dict[str, Any]:
        """Return what `open` needs. Unless a name and adapters will do, write under `folder`."""
        if not self.is_saved_whole:
            return asdict(self.design)
        kept = {name: getattr(self.design, name) for name in ("context_words", "mixed_precision")}
        return {**kept, "files": self.write(folder / _FOLDER)}

    def _whole_weights(self) -> dict[str, Tensor]:
        weights = self.model.state_dict().items()
        return {name.replace(".base_layer", ""): w for name, w in weights if ".lora_" not in name}

    @classmethod
    def open(cls, folder: Path, saved: dict[str, Any]) -> "TunedEncoder":
        """Make the encoder that `save` described. Any adapters still await their weights."""
        if "files" in saved:
            if saved.pop("files") != file_checksums(folder / _FOLDER):
                raise ValueError("an encoder's file is missing, cut short or altered")
            saved["source"] = str(folder.absolute() / _FOLDER)
        return cls(EncoderDesign(**saved))
