"""Word vectors, observed phrase vectors and corpus counts."""

# mypy takes the UnpackedOnUse fields for defaults, which must come last.
# mypy: disable-error-code="misc"

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import torch
from torch import Tensor

from npbracket import assets
from npbracket.common.artifacts import (
    QUICKLY,
    TIGHTLY,
    nest,
    pack_strings,
    read_artifact,
    replacing,
    unnest,
    unpack_strings,
    write_artifact,
)
from npbracket.common.cache import Cache
from npbracket.common.limits import MAX_VECTOR_DIMENSIONS
from npbracket.common.options import make_settings
from npbracket.common.tensors import CPU, chunks, resolve_device, unit
from npbracket.corpus.patterns import PatternCounts
from npbracket.corpus.vocabulary import Vocabulary
from npbracket.errors import NpbracketError
from npbracket.language.tagger import ADJECTIVE, is_term, tag_of, term_of, word_of
from npbracket.space.packing import PackedVectors, UnpackedOnUse, saved_vectors, vector_arrays
from npbracket.space.words import WordFinder

if TYPE_CHECKING:
    from npbracket.corpus.corpus import Corpus
    from npbracket.space.settings import SpaceOptions, SpaceSettings

_KIND = "space"


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    """Word vectors, the observed vectors of common two-word phrases, and the corpus's counts.

    `Space.load()` opens the bundled space, and `Space.build("texts/")` makes one from a corpus.

    >>> space = Space.load()
    >>> space.vector("cars").shape
    (300,)
    >>> len(space.neighbours("car", 5))
    5
    """

    keys: list[str]
    """The name of each row of `vectors`: a term such as `oil-n`, or an imported word."""
    vectors: UnpackedOnUse = UnpackedOnUse()  # noqa: RUF009
    targets: Tensor
    """The rows that the basis was fitted on, among which neighbours are sought."""
    phrases: Tensor
    """The rows of the modifier and the head of each phrase in `phrase_vectors`."""
    phrase_vectors: UnpackedOnUse = UnpackedOnUse()  # noqa: RUF009
    vocabulary: Vocabulary
    patterns: dict[str, PatternCounts]
    """How often pairs of terms occur side by side, hyphenated and so on, by the pattern's name."""

    def __repr__(self) -> str:
        sizes = len(self.keys), len(self.phrases), self.dimensions
        return "Space({:,} words, {:,} phrases, {} dimensions)".format(*sizes)

    def __getstate__(self) -> dict[str, Any]:
        """Leave what is derived out of a pickle. It is made again when it is needed."""
        return {name: vars(self)[name] for name in self.__dataclass_fields__}

    def __sklearn_clone__(self) -> "Space":
        """Let the clones of an estimator share the space, which never changes."""
        return self

    @property
    def dimensions(self) -> int:
        """The length of every vector."""
        return vars(self)["vectors"].shape[1]

    @property
    def device(self) -> torch.device:
        """The device that holds the vectors."""
        return vars(self)["vectors"].device

    def vector(self, word: str) -> np.ndarray:
        """Return a word's vector, of unit length. `Cars`, `car` and `car-n` have the same one.

        A word that the space lacks raises `NpbracketError`.
        """
        return self.table[self._row(word)].cpu().numpy().copy()

    def neighbours(
        self, query: str | Sequence[float] | np.ndarray | Tensor, count: int = 10
    ) -> list[tuple[str, float]]:
        """Return the `count` words nearest to a word or a vector, each with its cosine.

        They are sought among the target words, which are the commonest nouns and adjectives. A
        word is not its own neighbour.
        """
        if count < 1:
            raise NpbracketError("The number of neighbours must be at least 1.")
        seen = {word_of(self.keys[self._row(query)])} if isinstance(query, str) else set()
        vector = self.vector(query) if isinstance(query, str) else query
        vector = torch.as_tensor(vector).detach().to(self.table)
        if vector.shape not in [(self.dimensions,), (1, self.dimensions)]:
            raise NpbracketError(
                f"Give one word, or one vector of {self.dimensions} values. This has the shape "
                f"{tuple(vector.shape)}."
            )
        cosines, rows = self.nearest(unit(vector.reshape(1, -1)), len(self.targets))
        found: list[tuple[str, float]] = []
        for row, cosine in zip(rows[0].tolist(), cosines[0].tolist(), strict=True):
            if len(found) < count and (word := word_of(self.keys[row])) not in seen:
                seen.add(word)  # a word may be both a noun and an adjective
                found.append((word, cosine))
        return found

    def _row(self, word: str) -> int:
        found = self.finder.find([[word.strip()]])
        if not found.is_known.item():
            advice = " For a phrase, use fit_composition(space).compose." if " " in word else ""
            raise NpbracketError(f"The space has no vector for {word!r}.{advice}")
        return found.rows.item()

    @cached_property
    def finder(self) -> WordFinder:
        """The lookup from written words to their rows and count ids."""
        return WordFinder(self.keys, self.vocabulary)

    @cached_property
    def is_adjective(self) -> Tensor:
        """Whether each word is an adjective."""
        tags = [tag_of(key if is_term(key) else term_of(key)) for key in self.keys]
        return torch.tensor([tag == ADJECTIVE for tag in tags], device=self.device)

    @cached_property
    def table(self) -> Tensor:
        """The unit vector of every word, and then those of the mean noun and the mean adjective."""
        table = torch.empty(len(self.keys) + 2, self.dimensions, device=self.device)
        stored, words = vars(self)["vectors"], table[:-2]
        words = stored.unpack(words) if isinstance(stored, PackedVectors) else words.copy_(stored)
        words /= words.norm(dim=1, keepdim=True).clamp_(min=1e-12)
        table[-2:] = unit(torch.stack([~self.is_adjective, self.is_adjective]).to(words) @ words)
        return table

    @cached_property
    def fingerprint(self) -> str:
        """A cache key for all of the space: its vectors, its vocabulary and its counts."""
        words = self.vocabulary
        counts = [array for table in self.patterns.values() for array in (table.keys, table.counts)]
        names = self.vector_fingerprint, words.token_count, words.terms, words.readings
        return _digest(
            (*names, [*self.patterns]), (a.astype(np.int64) for a in [words.counts, *counts])
        )

    @cached_property
    def vector_fingerprint(self) -> str:
        """A cache key for all that a composition model learns from: the vectors and their tags."""
        tensors = self.vectors, self.is_adjective, self.targets, self.phrases, self.phrase_vectors
        return _digest(self.keys, (tensor.cpu().numpy() for tensor in tensors))

    def nearest(self, vectors: Tensor, count: int = 10) -> tuple[Tensor, Tensor]:
        """Return the cosines and rows of the target words nearest to each unit vector."""
        candidates = self._target_vectors
        found = [
            (vectors[chunk] @ candidates.T).topk(min(count, len(candidates)))
            for chunk in chunks(len(vectors), len(candidates), self.device)
        ]
        cosines, places = (torch.cat(parts) for parts in zip(*found, strict=True))
        return cosines, self.targets[places]

    @cached_property
    def _target_vectors(self) -> Tensor:
        return self.table[self.targets]

    def shuffled(self, seed: int, with_phrases: bool = False) -> "Space":
        """Return a control, in which adjectives swap vectors at random, and so do other words.

        With `with_phrases`, a vector takes its observed phrases and its place among the targets
        along. Nothing fitted to the result can then learn what a word really means.
        """
        order, is_adjective = np.arange(len(self.keys)), self.is_adjective.cpu().numpy()
        random = np.random.default_rng(seed)
        for kind in (is_adjective, ~is_adjective):
            order[kind] = random.permutation(order[kind])
        old_rows = torch.as_tensor(order, device=self.device)
        swapped, new_rows = replace(self, vectors=self.vectors[old_rows]), old_rows.argsort()
        if not with_phrases:
            return swapped
        return replace(swapped, targets=new_rows[self.targets], phrases=new_rows[self.phrases])

    def without_phrases(self) -> "Space":
        """Return the space without its observed phrases, which only fitting needs."""
        none = torch.empty(0, self.dimensions, device=self.device)
        stored = vars(self)["vectors"]  # which may be packed
        return replace(self, vectors=stored, phrases=self.phrases[:0], phrase_vectors=none)

    def save(self, path: Path | str, compact: bool = False) -> None:
        """Save the space as a folder. `compact` compresses it, and rounds each value to a byte.

        A space that was loaded compact stays so, and loses nothing more.
        """
        with replacing(Path(path).expanduser(), _KIND) as folder:
            self.write(folder, compact)

    def write(self, folder: Path, compact: bool = False) -> None:
        """Write the space's files into a scratch folder. `save` does so safely."""
        vectors, phrase_vectors = vars(self)["vectors"], vars(self)["phrase_vectors"]
        arrays = {
            "keys": pack_strings(self.keys),
            "targets": self.targets.cpu().numpy(),
            "phrases": self.phrases.cpu().numpy(),
            **nest("vectors", vector_arrays(vectors, compact)),
            **nest("phrase_vectors", vector_arrays(phrase_vectors, compact)),
            **nest("vocabulary", self.vocabulary.to_arrays()),
        }
        for name, counts in self.patterns.items():
            arrays |= nest(f"patterns.{name}", counts.to_arrays())
        compress = QUICKLY if isinstance(vectors, PackedVectors) else 0
        settings = {"patterns": list(self.patterns)}
        write_artifact(folder, _KIND, settings, arrays, TIGHTLY if compact else compress)

    @classmethod
    def build(
        cls,
        path: Path | str,
        *,
        device: str | torch.device = "cpu",
        cache_dir: Path | str | None = None,
        corpus: Mapping[str, Any] | None = None,
        patterns: Iterable[str] | None = None,
        **settings: Unpack["SpaceOptions"],
    ) -> "Space":
        """Build a space from a file or folder of text, or take it from the cache.

        `settings` are the `space` keys of docs/settings.md, such as `dimensions=300`, and
        `corpus` holds the `corpus` keys, such as `{"encoding": "latin-1"}`. Every pattern of word
        pairs is counted, so that any feature set can use the space; `patterns=[]` counts only
        neighbouring words, which is quicker.
        """
        # These are slow to import, for one who only loads a space.
        from npbracket.corpus.corpus import Corpus
        from npbracket.corpus.cues import FINDERS
        from npbracket.corpus.sources import CorpusSettings
        from npbracket.space.settings import SpaceSettings

        chosen = make_settings("space", SpaceSettings, settings)
        source = make_settings("corpus", CorpusSettings, {**(corpus or {}), "path": str(path)})
        counted = FINDERS if patterns is None else patterns
        text = Corpus(source, Cache(cache_dir))
        return cls.from_corpus(text, chosen, resolve_device(device), counted)

    @classmethod
    def from_corpus(
        cls,
        corpus: "Corpus",
        settings: "SpaceSettings",
        device: torch.device = CPU,
        patterns: Iterable[str] = (),
    ) -> "Space":
        """Build a corpus's space, with the counts of adjacent pairs and of further `patterns`."""
        from npbracket.space.building import build_vectors  # slow to import

        built = build_vectors(corpus, settings, device)
        return cls(
            keys=corpus.vocabulary.terms[: len(built.vectors)],
            vocabulary=corpus.vocabulary,
            patterns=corpus.patterns(patterns),
            **built._asdict(),
        )

    @classmethod
    def load(cls, path: Path | str | None = None, device: str | torch.device = "cpu") -> "Space":
        """Open a saved space, a saved model's space, or by default the bundled one."""
        folder = Path(path).expanduser() if path else assets.SPACE
        if (folder / "model.json").is_file():
            folder /= _KIND
        device = resolve_device(device)
        with read_artifact(folder, _KIND) as (settings, arrays):
            space = cls(
                unpack_strings(arrays["keys"]),
                saved_vectors(unnest("vectors", arrays), device),
                torch.tensor(arrays["targets"], device=device),
                torch.tensor(arrays["phrases"], device=device),
                saved_vectors(unnest("phrase_vectors", arrays), device),
                Vocabulary.from_arrays(unnest("vocabulary", arrays)),
                {
                    name: PatternCounts.from_arrays(unnest(f"patterns.{name}", arrays))
                    for name in settings["patterns"]
                },
            )
            _check_parts_fit(space)
            return space


def _digest(names: object, arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256(repr(names).encode())
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _check_parts_fit(space: Space) -> None:
    words, phrases, dimensions = len(space.keys), len(space.phrases), space.dimensions
    shapes = [tuple(vars(space)[name].shape) for name in ("vectors", "phrases", "phrase_vectors")]
    if shapes != [(words, dimensions), (phrases, 2), (phrases, dimensions)]:
        raise ValueError(f"{words} keys for vectors, phrases and phrase vectors of {shapes}")
    if not words or not 0 < dimensions <= MAX_VECTOR_DIMENSIONS:
        raise ValueError(f"it declares {words} words of {dimensions:,} dimensions")
    rows = torch.cat([space.targets, space.phrases.flatten()])
    if not len(space.targets) or rows.min() < 0 or rows.max() >= words:
        raise ValueError("its targets or phrases are not among its words")
