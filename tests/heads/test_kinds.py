from itertools import product

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

from npbracket.datasets.kinds import KINDS, KindPhrase, read_kinds
from npbracket.errors import NpbracketError
from npbracket.evaluation.kinds import evaluate_kinds
from npbracket.heads import kinds
from npbracket.heads.kind_kernel import NOISE, describe_pairs
from npbracket.heads.kinds import KindScorer

FIRSTS = ["oil", "gas", "phone", "cable", "blood", "tea", "bank", "fish", "zzyzx"]
LABELS = {"barrel": "last", "signal": "last", "debt": "first", "milk": "both", "lake": "neither"}
PHRASES = [KindPhrase(words, LABELS[words[1]]) for words in product(FIRSTS, LABELS)]
PAIRS = [phrase.words for phrase in PHRASES]


@pytest.fixture(scope="module")
def scorer(tiny_space):
    return KindScorer.train(PHRASES, tiny_space)


def test_left_out_scores_are_those_of_refitting_without_each_phrase(tiny_space, monkeypatch):
    monkeypatch.setattr(kinds, "_BLOCK", 7)
    scorer = KindScorer.train(PHRASES, tiny_space)
    described = describe_pairs(tiny_space, PAIRS, scorer.scales)
    kernel = described.between(slice(None), described).double().numpy()
    labels = np.array([KINDS[phrase.kind_of] for phrase in PHRASES], float)
    labels -= labels.mean(0)
    for left_out in range(0, len(PHRASES), 4):
        rest = np.delete(np.arange(len(PHRASES)), left_out)
        ridge = KernelRidge(NOISE, kernel="precomputed").fit(kernel[rest][:, rest], labels[rest])
        expected = ridge.predict(kernel[[left_out]][:, rest])[0]
        np.testing.assert_allclose(scorer.left_out[left_out], expected, atol=1e-4)


def test_a_new_phrase_follows_those_with_its_last_word(scorer):
    chances = scorer.score([f"Coffee {last}" for last in LABELS])
    assert (chances > 0.5).tolist() == [[*KINDS[kind]] for kind in LABELS.values()]
    assert scorer.has_learnt(["coffee milk", "TEA milk"]).tolist() == [False, True]
    assert scorer.score([]).shape == (0, 2)
    with pytest.raises(NpbracketError, match="two words, and 'hot tea milk' has 3"):
        scorer.score("hot tea milk")


def test_random_labels_that_were_learnt_are_not_scored_from_memory(tiny_space):
    words = [key[:-2] for key in tiny_space.keys[:20]]
    random = np.random.default_rng(0)
    phrases = [KindPhrase(pair, random.choice([*KINDS])) for pair in product(words, words)]
    scorer = KindScorer.train(phrases, tiny_space)
    metrics = evaluate_kinds(phrases, scorer, tiny_space, {}).metrics
    assert metrics["phrases_learnt_from"] == 400
    is_last = [KINDS[phrase.kind_of][1] for phrase in phrases]
    from_memory = roc_auc_score(is_last, scorer.score([p.words for p in phrases])[:, 1])
    assert metrics["auc_last"] < 0.7 < 0.9 < from_memory


def test_the_table_by_hand(scorer, tiny_space, tiny_composer):
    # The first two have alike words, and the others do not; no phrase has a learnt first word.
    given = {"loan credit": "last", "heart patient": "both", "bird debt": "first"}
    given |= {"nurse lake": "neither", "qqq barrel": "last"}
    phrases = [KindPhrase(tuple(text.split()), kind) for text, kind in given.items()]
    report = evaluate_kinds(phrases, scorer, tiny_space, {"wadd": tiny_composer})
    rows = {row["name"]: row for row in report.results}
    assert [rows[name]["phrases"] for name in ("scorer", "scorer, new last words")] == [5, 2]
    assert rows["observed endocentric"]["phrases"] == 2
    assert (rows["composed by wadd"]["phrases"], report.metrics["composition_auc_last"]) == (4, 1)
    assert rows["scorer, new last words"]["auc_last"] is None  # both are a kind of their last


def test_a_saved_scorer_answers_alike(scorer, tmp_path):
    scorer.save(tmp_path / "model")
    loaded, asked = KindScorer.load(tmp_path / "model"), ["tea milk", "hot lake"]
    for held_out in (False, True):
        expected = scorer.score(asked, held_out)
        np.testing.assert_allclose(loaded.score(asked, held_out), expected, atol=5e-3)


def test_a_spreadsheet_reads_as_a_clean_file(tmp_path):
    path = tmp_path / "kinds.csv"
    path.write_text("My nouns;\nKind of;Phrase\nLast;Olive  Oil\n;\nfirst;film noir\n")
    expected = [KindPhrase(("olive", "oil"), "last"), KindPhrase(("film", "noir"), "first")]
    assert read_kinds(path) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("oil\tlast", "line 4: 'oil' is not two words"),
        ("hot dog\tnone", "line 4: 'none' is no kind_of"),
        ("olive oil\tboth", "line 4: .* both here and last above"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    path = tmp_path / "kinds.tsv"
    path.write_text(f"phrase\tkind_of\nolive oil\tlast\nfilm noir\tfirst\n{row}\n")
    with pytest.raises(NpbracketError, match=message):
        read_kinds(path)
