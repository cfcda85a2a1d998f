"""Scoring head choice and induced trees against a treebank."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from npbracket.corpus.corpus import Corpus
from npbracket.datasets.conllu import ROOT, ParsedSentence
from npbracket.errors import NpbracketError
from npbracket.evaluation.report import Report, Row
from npbracket.evaluation.statistics import mcnemar
from npbracket.heads.finder import SignalFinder
from npbracket.heads.induction import induce, ordered_pairs
from npbracket.heads.lsa import GLOBAL, LOCAL, PairVectors, build_lsa
from npbracket.heads.settings import HeadSettings
from npbracket.heads.text import RARE, FormStream

_Margins = dict[str, tuple[np.ndarray, np.ndarray]]
"""Each method's preference for the first word, and the pairs for which it has evidence."""

COMBINED = "combined"
PAPER = {
    "unordered exocentric local": 0.423,
    "unordered exocentric global": 0.417,
    "unordered endocentric local": 0.423,
    "unordered endocentric global": 0.416,
    "ordered exocentric local": 0.568,
    "ordered exocentric global": 0.498,
    "ordered endocentric local": 0.573,
    "ordered endocentric global": 0.483,
}
_TIE = 1e-6  # above the rounding error of a float32 cosine


class HeadStudy:
    """The sentences to score, and the methods to score on them.

    From a corpus it learns a finder and Olney's spaces. A trained finder is scored alone.
    """

    def __init__(
        self,
        source: Corpus | SignalFinder,
        sentences: Sequence[ParsedSentence],
        settings: HeadSettings,
        device: torch.device,
        seed: int,
    ) -> None:
        shortest, longest = settings.min_words, settings.max_words
        self.sentences = [
            s for s in sentences if shortest <= s.is_punctuation.count(False) <= longest
        ]
        if not any(sentence.pairs() for sentence in self.sentences):
            raise NpbracketError(
                f"No sentence of {shortest} to {longest} words has a pair to score. "
                "Change heads.min_words or heads.max_words."
            )
        self.bare = [sentence.without_punctuation() for sentence in self.sentences]
        self.all_pairs = ordered_pairs([sentence.words for sentence in self.bare])
        self.settings, self.device, self.seed = settings, device, seed
        if isinstance(source, SignalFinder):
            self.finder, self.contexts = source, []
        else:
            extra_text = [s.words for s in sentences] if settings.treebank_text else []
            self.finder = SignalFinder.train(source, extra_text, settings, device, seed)
            self._text = FormStream(source, extra_text, settings.vocabulary)
            self.contexts = [LOCAL, GLOBAL]

    def vectors(self, context: str, firsts: Sequence[str], seconds: Sequence[str]) -> PairVectors:
        """Place the pairs in Olney's space for one of `contexts`."""
        space = build_lsa(
            self._text, context, self.all_pairs, self.settings, self.device, self.seed
        )
        return PairVectors(space, firsts, seconds)


def evaluate_heads(study: HeadStudy) -> Report:
    """Measure how often each method picks the head of a gold pair. Every pair is scored."""
    pairs = [
        {
            "first": sentence.words[min(dependent, head)],
            "second": sentence.words[max(dependent, head)],
            "distance": sentence.is_punctuation[slice(*sorted((dependent, head)))].count(False),
            "gold": "left" if head < dependent else "right",
        }
        for sentence in study.sentences
        for dependent, head in sentence.pairs()
    ]
    firsts, seconds, distances, gold = zip(*(pair.values() for pair in pairs), strict=True)
    is_left, is_adjacent = np.array(gold) == "left", np.array(distances) == 1
    methods = _head_margins(study, firsts, seconds)
    coin = np.random.default_rng(study.seed).random(len(pairs)) < 0.5
    tie_choice = coin if study.settings.ties == "random" else study.settings.ties == "left"
    choices = {name: _picks_left(margins, tie_choice) for name, (margins, _) in methods.items()}

    rows: list[Row] = [{"name": "chance", "accuracy": 0.5}]
    for name, (margins, is_covered) in methods.items():
        is_correct = choices[name] == is_left
        row = {
            "name": name,
            "accuracy": _share(is_correct),
            "paper": PAPER.get(name),
            "coverage": _share(is_covered),
            "accuracy_covered": _share(is_correct[is_covered]),
            "accuracy_adjacent": _share(is_correct[is_adjacent]),
            "picks_left": _share(choices[name]),
            "ties": _share(np.abs(margins) <= _TIE),
            "accuracy_ties_left": _share(_picks_left(margins, True) == is_left),
            "accuracy_ties_right": _share(_picks_left(margins, False) == is_left),
            "accuracy_unrounded": _share((margins >= 0) == is_left),
            "p_chance": sign_test(is_correct, ~is_correct),
            "p_right": sign_test(is_correct, ~is_left),
        }
        if "exocentric" in name:
            endocentric = choices[name.replace("exocentric", "endocentric")]
            row["p_endocentric"] = sign_test(is_correct, endocentric == is_left)
        rows.append(row)
    for name in filter(choices.__contains__, (*PAPER, COMBINED)):
        for pair, picks_left in zip(pairs, choices[name], strict=True):
            pair[name] = "left" if picks_left else "right"
    sizes = {
        "sentences": len(study.sentences),
        "pairs": len(pairs),
        "adjacent": _share(is_adjacent),
    }
    return Report(rows, _metrics(rows, sizes), pairs)


def _head_margins(study: HeadStudy, firsts: Sequence[str], seconds: Sequence[str]) -> _Margins:
    ones, every = np.ones(len(firsts)), np.ones(len(firsts), bool)
    cells: _Margins = {}
    for context in study.contexts:
        vectors = study.vectors(context, firsts, seconds)
        for whole, wholes, is_covered in (
            ("unordered", vectors.unordered(), vectors.are_known),
            ("ordered", vectors.ordered(), vectors.are_seen),
            ("unit-sum", vectors.unit_sum(), vectors.are_known),
        ):
            for centre in ("exocentric", "endocentric"):
                margins = vectors.margins(wholes, endocentric=centre == "endocentric")
                cells[f"{whole} {centre} {context}"] = margins, is_covered
        composed = vectors.margins(vectors.composed(), endocentric=True)
        cells[f"composed endocentric {context}"] = composed, vectors.are_known

    finder = study.finder
    known = (finder.classes.forms.ids(firsts) != RARE) & (finder.classes.forms.ids(seconds) != RARE)
    signals, combined = finder.score_signals(firsts, seconds), finder.score_pairs(firsts, seconds)
    methods: _Margins = {"left": (ones, every), "right": (-ones, every)}
    methods |= {name: cells.pop(name) for name in PAPER if cells} | {COMBINED: (combined, known)}
    methods |= dict(sorted(cells.items()))
    for name, signal, weight in zip(finder.signal_names, signals.T, finder.weights, strict=True):
        methods[f"only {name}"] = -signal if weight < 0 else signal, known
        if weight:
            methods[f"without {name}"] = combined - weight * signal, known
    return methods


def evaluate_induction(study: HeadStudy) -> Report:
    """Measure the share of words, roots included, that each method attaches to their gold head."""
    trees = _induced_trees(study)
    gold = [sentence.heads for sentence in study.bare]
    scores = {name: attachments(heads, gold) for name, heads in trees.items()}
    word_count = sum(map(len, gold))
    rows = [
        {
            "name": name,
            "accuracy": float(directed.sum() / word_count),
            "undirected": float(undirected.sum() / word_count),
            "p_previous": sign_test(directed, scores["previous word"][0]),
            "p_next": sign_test(directed, scores["next word"][0]),
        }
        for name, (directed, undirected) in scores.items()
    ]
    predictions = [
        {"sentence": number + 1, "position": position + 1, "word": word, "gold": head + 1}
        | {name: heads[number][position] + 1 for name, heads in trees.items()}
        for number, sentence in enumerate(study.bare)
        for position, (word, head) in enumerate(zip(sentence.words, sentence.heads, strict=True))
    ]
    return Report(rows, _metrics(rows, {"sentences": len(gold), "words": word_count}), predictions)


def _induced_trees(study: HeadStudy) -> dict[str, list[list[int]]]:
    lengths, weights = [len(sentence.words) for sentence in study.bare], study.finder.arc_weights
    combined = study.finder.score_pairs(*study.all_pairs)
    # Scores of exactly zero would leave the direction of arcs to the order of the search.
    noise = np.random.default_rng(study.seed).normal(0, _TIE, len(combined))
    priors = study.finder.word_priors([sentence.words for sentence in study.bare])
    variants = {
        COMBINED: (combined, weights, True, priors),
        f"{COMBINED} non-projective": (combined, weights, False, priors),
    }
    if LOCAL in study.contexts:
        vectors = study.vectors(LOCAL, *study.all_pairs)
        lsa = vectors.margins(vectors.ordered(), endocentric=True)
        # The arc weights suit scores of the size of `combined`.
        lsa = lsa * combined.std() / max(lsa.std(), _TIE)
        variants["lsa"] = lsa, weights, True, None
        variants["lsa non-projective"] = lsa, weights, False, None
    variants |= {
        "without head scores": (noise, weights, True, priors),
        "without distance": (combined, weights._replace(distance=0), True, priors),
    }
    if priors is not None:
        variants["without word priors"] = combined, weights, True, None
    return {
        "previous word": [[ROOT, *range(length - 1)] for length in lengths],
        "next word": [[*range(1, length), ROOT] for length in lengths],
    } | {name: induce(lengths, *variant) for name, variant in variants.items()}


def attachments(
    predicted: Sequence[Sequence[int]], gold: Sequence[Sequence[int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Count each sentence's correct arcs, first with their direction and then in either."""
    directed, turned = [], []
    for heads, truth in zip(predicted, gold, strict=True):
        directed.append(sum(head == truth[word] for word, head in enumerate(heads)))
        turned.append(sum(head != ROOT and truth[head] == word for word, head in enumerate(heads)))
    return np.array(directed), np.add(directed, turned)


def sign_test(first: np.ndarray, second: np.ndarray) -> float:
    """Test whether either side wins more often. On right and wrong, this is McNemar's test."""
    return mcnemar(first > second, first < second)


def _picks_left(margins: np.ndarray, tie_choice: np.ndarray | bool) -> np.ndarray:
    return np.where(np.abs(margins) <= _TIE, tie_choice, margins > 0)


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _metrics(rows: list[Row], sizes: Row) -> dict[str, Any]:
    methods = {row["name"]: {k: v for k, v in row.items() if k != "name"} for row in rows}
    return {"accuracy": methods[COMBINED]["accuracy"], **sizes, "methods": methods}
