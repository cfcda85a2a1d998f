"""The one class that answers with a model of either family, and saves and loads it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from npbracket.bracketing.answer import Bracketing
from npbracket.bracketing.learnt import LearntPhrases
from npbracket.bracketing.model import MODEL, Model, Refusal, load_model_space, model_folder
from npbracket.bracketing.sharing import model_card, plugins_of
from npbracket.common.artifacts import read_artifact, replacing, write_artifact
from npbracket.common.limits import MAX_ALTERNATIVES
from npbracket.common.writing import write_text
from npbracket.composition.composer import Composer
from npbracket.errors import NpbracketError, quoted
from npbracket.language.phrase import Phrase
from npbracket.language.terms import Terms, indexed
from npbracket.language.tree import read_spans
from npbracket.space.space import Space

if TYPE_CHECKING:  # training needs libraries that are slow to import
    from npbracket.bracketing.paper.trainer import PaperOptions, Phrases
    from npbracket.bracketing.recursive.trainer import RecursiveOptions
    from npbracket.datasets.phrases import Labels

_FAMILIES = {"paper": "PaperModel", "recursive": "RecursiveModel"}


@dataclass(frozen=True, repr=False)
class Bracketer:
    """A model that finds the structure of English noun phrases.

    `Bracketer.load()` opens the bundled model. `Bracketer.train` makes one by the paper's method,
    and `RecursiveBracketer.train` a network like the bundled one. A model can be pickled, and so
    passed to other processes.

    >>> Bracketer.load().bracket(["blood pressure medicine"])[0].tree
    '((blood pressure) medicine)'
    """

    model: Model

    def __repr__(self) -> str:
        return f"Bracketer({self.model})"

    @property
    def space(self) -> Space:
        """The word vectors and corpus counts that the model reads."""
        return self.model.space

    @property
    def composer(self) -> Composer:
        """The composition model over `space` that explanations use."""
        return self.model.composer

    @property
    def learnt(self) -> LearntPhrases | None:
        """A record of the labelled phrases that the model learnt from, if it has one."""
        return self.model.learnt

    def bracket(
        self,
        phrases: Iterable[str] | str,
        sentences: Iterable[str | None] | None = None,
        k_best: int = 1,
        *,
        terms: Iterable[str] | str | Terms | None = None,
        noun_phrases: bool = False,
    ) -> list[Bracketing]:
        """Return one answer for each phrase, in order, with up to `k_best` - 1 alternatives.

        A phrase that cannot be bracketed gets a `problem` and raises no error. A model with an
        encoder reads each phrase in its sentence, if `sentences` has one for it. Each of the
        `terms` stays whole, whatever its case and number. With `noun_phrases`, you vouch that each
        text is one, so none is refused or marked down for looking like something else.
        """
        if not 1 <= k_best <= MAX_ALTERNATIVES:
            raise NpbracketError(f"The number of best trees must be from 1 to {MAX_ALTERNATIVES}.")
        texts = as_texts(phrases)
        split, problems = self._split(texts, _sentences(sentences, len(texts)))
        if terms is not None:
            index = terms if isinstance(terms, Terms) else indexed(tuple(as_texts(terms)))
            split = {position: index.constrain(phrase) for position, phrase in split.items()}
        rankings = self.model.rank([*split.values()], k_best, noun_phrases)
        answers = {n: Bracketing(texts[n], problem=problem) for n, problem in problems.items()}
        for (position, phrase), ranking in zip(split.items(), rankings, strict=True):
            if ranking.problem:
                answers[position] = Bracketing(texts[position], problem=ranking.problem)
                continue
            structure, probability = ranking.trees[0]
            answers[position] = Bracketing(
                texts[position],
                determiners=list(phrase.determiners),
                words=list(phrase.words),
                structure=structure,
                probability=probability,
                arcs=ranking.arcs,
                other_structures=ranking.trees[1:],
                unknown=list(ranking.unknown),
            )
        return [answers[position] for position in range(len(texts))]

    def noun_phrase_probabilities(self, texts: Iterable[str] | str) -> np.ndarray:
        """Return how likely each text is to be one noun phrase, and not a sentence or the like."""
        texts = as_texts(texts)
        split, _ = self._split(texts, [None] * len(texts))
        probabilities = np.zeros(len(texts))
        probabilities[[*split]] = self.model.noun_phrase_probabilities([*split.values()])
        return probabilities

    def compose(self, phrases: Iterable[str] | str) -> np.ndarray:
        """Return a phrase's unit vector by this model's own composition, or a row for each phrase.

        Brackets choose a reading, as in "(live fish) transporter". Without them the model chooses.
        A phrase that the model cannot read raises `NpbracketError`.
        """
        if isinstance(phrases, str):
            return self.compose([phrases])[0]
        return self.model.compose([self._bracketed(text) for text in as_texts(phrases)])

    def _bracketed(self, text: str) -> Phrase:
        words, spans = read_spans(text)
        try:
            phrase = self.model.split(" ".join(words))
        except Refusal as refusal:
            raise NpbracketError(f"Cannot compose {quoted(text)}: {refusal}.") from None
        given = Phrase(tuple(words), spans).without_first(len(phrase.determiners))
        return replace(phrase, spans=given.spans)

    def _split(
        self, texts: Sequence[str], sentences: Sequence[str | None]
    ) -> tuple[dict[int, Phrase], dict[int, str]]:
        """Return the phrases that the model reads, and the others' problems, by position."""
        phrases, problems = {}, {}
        for position, text in enumerate(texts):
            try:
                phrases[position] = self.model.split(text, sentences[position])
            except Refusal as refusal:
                problems[position] = str(refusal)
        return phrases, problems

    def save(self, path: Path | str) -> None:
        """Save the model as a movable folder, with a card. A model there survives a failure."""
        with replacing(Path(path).expanduser(), MODEL) as folder:
            self.space.without_phrases().write(folder / "space")
            settings, arrays = self.model.write(folder)
            family, design = self.model.family, self.model.design
            plugins = plugins_of(design)
            header = {"family": family, "plugins": plugins, **settings}
            write_artifact(folder, MODEL, header, arrays)
            card = model_card(family, design, len(self.learnt or ()), plugins)
            write_text(folder / "README.md", card)

    @staticmethod
    def load(path: Path | str | None = None, device: str = "cpu") -> "Bracketer":
        """Open "bundled" (the default), "large" or a saved folder, on `cpu`, `cuda` or `auto`.

        A name such as "owner/name" is a Hugging Face repository, unless `owner` is a folder here.
        """
        folder = model_folder(path)
        with read_artifact(folder, MODEL) as (settings, arrays):
            name = _FAMILIES[family := settings.pop("family")]
            # Only the family in use is imported, which a first answer would wait for.
            kind = getattr(import_module(f"{__package__}.{family}.model"), name)
            space = load_model_space(folder, device)
            bracketer = Bracketer(kind.read(folder, settings, arrays, space))
            # Parts that do not fit together show here.
            trials = bracketer.bracket(["green tea cup", "green tea and milk"])
            if not np.isfinite([trial.probability or 0 for trial in trials]).all():
                raise ValueError("its weights are not finite")
            return bracketer

    @staticmethod
    def train(
        phrases: "Phrases",
        space: Space | Path | str | None = None,
        **settings: Unpack["PaperOptions"],
    ) -> "Bracketer":
        """Return a model of the paper's kind, which has learnt from labelled phrases or their file.

        `space` is a `Space` or its folder, and by default the bundled one. The `settings` have the
        names and defaults of the commands':

        - `composition`: a name such as "wadd", a dictionary such as `{"name": "lexfunc",
          "ridge": 1}`, an instance of your own class, or what `fit_composition` returned.
        - `features`: a list of names, such as `["pmi", "plausibility"]`.
        - `classifier`: "svm", "mlp", or a dictionary such as `{"name": "svm", "strengths": [3]}`.
        - `training`, `folds`, `encoder`, `heads`: dictionaries of the keys under those names.
        - `tags`: "dataset" uses the tags that the phrases bring. `limit` samples the labels.
        - `coordination`: a treebank from which to learn the scope of "and".
        - `corpus`: the text that the `heads` features learn from.
        - `seed`, `device`, `cache_dir`.

        >>> from npbracket.assets import STARTER_PHRASES
        >>> Bracketer.train(STARTER_PHRASES, features=["pmi", "pos"], limit=100)
        Bracketer(wadd, pmi+pos, svm)
        """
        from npbracket.bracketing.paper.trainer import Trainer

        return Bracketer(Trainer(space, **settings).train(phrases))


class RecursiveBracketer:
    """Trains networks like the bundled model, which learn composition end to end."""

    load = staticmethod(Bracketer.load)

    @staticmethod
    def train(
        phrases: "Labels",
        space: Space | Path | str | None = None,
        **settings: Unpack["RecursiveOptions"],
    ) -> Bracketer:
        """Return a model that has learnt from a treebank or labelled list, or from a list of them.

        `space` is a `Space` or its folder, and by default the bundled one. The `settings` have the
        names and defaults of the commands': `composition`, `init`, `limit`, `seed`, `device`,
        `cache_dir`, and dictionaries for `recursive`, `training`, `folds` and `encoder`. One part
        in `folds.count` is set aside to stop training and to calibrate the probabilities.
        """
        from npbracket.bracketing.recursive.trainer import RecursiveTrainer

        trainer = RecursiveTrainer(space, **settings)
        return Bracketer(trainer.train(trainer.split(phrases, has_test=False))[0])


def as_texts(values: Iterable[object] | None) -> list[str]:
    """Return one text or many as a list. What is no string, such as a NaN, becomes empty."""
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    items: Any = [values] if is_one else values
    return [str(item) if isinstance(item, str) else "" for item in items]


def _sentences(given: Iterable[str | None] | None, count: int) -> list[str | None]:
    sentences = [] if given is None else as_texts(given)
    if sentences and len(sentences) != count:
        raise NpbracketError(f"There are {count} phrases but {len(sentences)} sentences.")
    return [sentence or None for sentence in sentences] or [None] * count
