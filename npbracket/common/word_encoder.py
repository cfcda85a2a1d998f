"""A Hugging Face encoder, read word by word. Both families of model use it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from npbracket.common.encoder import encoder_fingerprint, load_encoder
from npbracket.common.writing import checksum

Context = tuple[str, str]
"""The text before a phrase and after it, with any spaces that separate them from the phrase."""

_CONTEXT, _PADDING = -1, -2
# With these limits, thirty words in their context stay under 512 tokens.
_MOST_WORD_TOKENS, _MOST_CONTEXT_TOKENS, _MOST_CHARACTERS = 12, 64, 400
_MOST_KEPT_CHUNKS = 1 << 20
_CHUNK = re.compile(r"\s*\S+")


@dataclass(frozen=True)
class Tokens:
    """Phrases of one length in their contexts, each as a padded row of tokens."""

    ids: Tensor
    words: Tensor
    """The position in the phrase of each token's word. It is negative for all other tokens."""
    counts: np.ndarray
    """How many tokens each row has. It stays off the device, so that nothing waits for it."""

    @staticmethod
    def joined(parts: Sequence["Tokens"]) -> "Tokens":
        """Return the rows of all the parts, padded to one width."""
        width = max(part.ids.shape[1] for part in parts)

        def padded(rows: Tensor, value: int) -> Tensor:
            return nn.functional.pad(rows, (0, width - rows.shape[1]), value=value)

        return Tokens(
            torch.cat([padded(part.ids, 0) for part in parts]),  # masked, so any id will do
            torch.cat([padded(part.words, _PADDING) for part in parts]),
            np.concatenate([part.counts for part in parts]),
        )

    def take(self, positions: np.ndarray, index: Tensor) -> "Tokens":
        """Select rows, with the least padding. `index` holds `positions` on the device."""
        counts = self.counts[positions]
        width = int(counts.max())
        return Tokens(self.ids[index, :width], self.words[index, :width], counts)


class WordEncoder(nn.Module):
    """Gives each word of a phrase a state, and each two words their attention to one another."""

    def __init__(self, source: str, depth: float = 1, revision: str | None = None) -> None:
        """Load the share `depth` of the layers of `source`, a model's name or its folder."""
        super().__init__()
        self.tokeniser, model = load_encoder(source, depth, revision, attn_implementation="eager")
        self.model = model.float().eval().requires_grad_(False)
        config = model.config
        self.state_size: int = config.hidden_size
        self.head_count: int = config.num_attention_heads * config.num_hidden_layers
        self._pieces: dict[str, list[int]] = {}
        plain, framed = (
            self.tokeniser("a", add_special_tokens=on).input_ids for on in (False, True)
        )
        start = next(n for n in range(len(framed)) if framed[n : n + len(plain)] == plain)
        self._opening, self._closing = framed[:start], framed[start + len(plain) :]
        self._takes_ready_mask = self._agrees_with_ready_mask()

    def fingerprint(self) -> str:
        """Return a cache key that changes with the weights, the configuration or the vocabulary."""
        return encoder_fingerprint(self.tokeniser, self.model)

    def tokenise(self, phrases: Sequence[Sequence[str]], contexts: Iterable[Context]) -> Tokens:
        """Turn phrases of one length into tokens. Each distinct word is cut up only once."""
        if len(self._pieces) > _MOST_KEPT_CHUNKS:
            self._pieces.clear()
        rows = [*map(self._row, phrases, contexts)]
        counts = np.array([len(ids) for ids, _ in rows])
        is_token = np.arange(counts.max()) < counts[:, None]
        ids = np.full(is_token.shape, self.tokeniser.pad_token_id, np.int32)
        words = np.full(is_token.shape, _PADDING, np.int8)
        ids[is_token] = np.fromiter(chain.from_iterable(row[0] for row in rows), np.int32)
        words[is_token] = np.fromiter(chain.from_iterable(row[1] for row in rows), np.int8)
        device = self.model.device
        return Tokens(
            torch.as_tensor(ids, device=device), torch.as_tensor(words, device=device), counts
        )

    def _row(self, words: Sequence[str], context: Context) -> tuple[list[int], list[int]]:
        """Tokenise the chunks between spaces, which no tokeniser joins, and note whose they are."""
        before, after = context[0][-_MOST_CHARACTERS:], context[1][:_MOST_CHARACTERS]
        # Marks may touch the phrase, as in "(olive oil),". They share a chunk with its words.
        unspaced = before.rstrip() if before[-1:].isspace() else before.rpartition(" ")[0]
        lead, tail = before[len(unspaced) :], after[: len(after.partition(" ")[0])]
        earlier = [piece for chunk in _CHUNK.findall(unspaced) for piece in self._cut(chunk)]
        own: list[int] = []
        owners: list[int] = []
        later: list[int] = []
        for position, word in enumerate(words):
            chunk = f"{' ' if position else lead}{word}"
            pieces = self._cut(chunk)
            if tail and position == len(words) - 1:
                touched = self._cut(chunk + tail)
                pieces, later = touched[: len(pieces)], touched[len(pieces) :]
            if position == 0 and lead.strip():
                shared = min(len(self._cut(lead)), len(pieces) - 1)
                earlier, pieces = earlier + pieces[:shared], pieces[shared:]
            own += pieces[:_MOST_WORD_TOKENS]
            owners += [position] * (len(own) - len(owners))
        later += [piece for chunk in _CHUNK.findall(after, len(tail)) for piece in self._cut(chunk)]
        earlier = self._opening + earlier[-_MOST_CONTEXT_TOKENS:]
        later = later[:_MOST_CONTEXT_TOKENS] + self._closing
        return earlier + own + later, [_CONTEXT] * len(earlier) + owners + [_CONTEXT] * len(later)

    def _cut(self, chunk: str) -> list[int]:
        if (pieces := self._pieces.get(chunk)) is None:
            text = chunk[: 3 * _MOST_CHARACTERS].encode(errors="replace").decode()
            pieces = self._pieces[chunk] = self.tokeniser.encode(text, add_special_tokens=False)
        return pieces

    def forward(self, tokens: Tokens, length: int) -> tuple[Tensor, Tensor]:
        """Return the last layer's states, and the attention of the heads of all layers.

        Their shapes are (phrases, words, size) and (phrases, heads, from word, to word).
        """
        is_token = tokens.words != _PADDING
        mask = (
            _ready_mask(is_token, self.model.dtype) if self._takes_ready_mask else is_token.long()
        )
        outputs = self.model(tokens.ids.long(), attention_mask=mask, output_attentions=True)
        positions = torch.arange(length, device=tokens.words.device)[:, None]
        pieces = (tokens.words[:, None] == positions).float()
        means = pieces / pieces.sum(2, keepdim=True).clamp(min=1)
        attention = means[:, None] @ torch.cat(outputs.attentions, 1).float() @ pieces.mT[:, None]
        return (means @ outputs.last_hidden_state.float()).float(), attention.float()

    @torch.no_grad()
    def _agrees_with_ready_mask(self) -> bool:
        """Say whether the model can be given its mask, which it would wait for the device to make.

        A causal model, or one with masks of its own kind, answers otherwise or fails.
        """
        ids = torch.tensor([[5, 6, 7, 6]]) % self.model.config.vocab_size
        is_token = torch.tensor([[True, True, True, False]])
        # Asking for attention also installs its hooks, which compiled code could not do.
        usual = self.model(ids, attention_mask=is_token.long(), output_attentions=True)[0]
        try:
            ready = self.model(ids, attention_mask=_ready_mask(is_token, usual.dtype))[0]
        except (RuntimeError, ValueError):
            return False
        return ready.shape == usual.shape and torch.allclose(ready[:, :3], usual[:, :3], atol=1e-4)

    def write(self, folder: Path) -> dict[str, int]:
        """Save the layers in use and the tokeniser as a source, and return `file_checksums`."""
        self.model.save_pretrained(folder, state_dict=self._whole_weights())
        self.tokeniser.save_pretrained(folder)
        return file_checksums(folder)

    def _whole_weights(self) -> dict[str, Tensor]:
        return self.model.state_dict()


def _ready_mask(is_token: Tensor, dtype: torch.dtype) -> Tensor:
    mask = torch.where(is_token, 0, -1e9).to(dtype)
    return mask[:, None, None].expand(-1, 1, is_token.shape[1], -1)


def file_checksums(folder: Path) -> dict[str, int]:
    """Return a checksum for each file of a saved encoder."""
    return {file.name: checksum(file) for file in sorted(folder.glob("[!.]*"))}


def around(words: Sequence[str], sentence: str | None) -> Context | None:
    """Return the sentence's text on each side of the words, or None if they are not in it."""
    if not sentence:
        return None
    pattern = r"\s+".join(map(re.escape, words))
    found = re.search(rf"(?<!\w){pattern}(?!\w)", sentence, re.IGNORECASE)
    return (sentence[: found.start()], sentence[found.end() :]) if found else None
