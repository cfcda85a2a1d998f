"""The tasks and the builder behind kinds, compositionality and content heads."""

import numpy as np
import pytest

from npbracket import Space
from npbracket.app import bundle_heads
from npbracket.heads.finder import SignalFinder
from npbracket.heads.kinds import KindScorer
from npbracket.space.formats import read_vectors

LAST_WORDS = {"barrel": "last", "debt": "first", "milk": "both", "lake": "neither"}


@pytest.fixture
def kinds_file(tmp_path):
    firsts = ["oil", "gas", "phone", "cable", "blood", "tea"]
    rows = [f"{first} {last},{kind}\n" for first in firsts for last, kind in LAST_WORDS.items()]
    (path := tmp_path / "kinds.csv").write_text("".join(["phrase,kind_of\n", *rows]))
    return path


def test_a_trained_scorer_of_kinds_is_scored_again_from_its_folder(run_script, kinds_file):
    trained = run_script("train", "task=kinds", f"dataset.path={kinds_file}")
    settings = [f"dataset.path={kinds_file}", f"model={trained.folder}/model", "composition=dil"]
    scored = run_script("evaluate", "task=kinds", *settings, base=["cache_dir=cache"])
    for run in (trained, scored):
        assert (run.metrics["auc_last"], run.metrics["auc_first"]) == (1, 1)
        assert run.metrics["phrases_learnt_from"] == 24
    dil = next(row for row in trained.table("results") if row["name"] == "composed by dil")
    assert scored.metrics["composition_auc_last"] == pytest.approx(float(dil["auc_last"]), abs=1e-3)


@pytest.mark.parametrize("is_rated", [True, False])
def test_own_phrases_get_scores_and_vectors(run_script, tmp_path, tiny_files, is_rated):
    uses = [
        "The crude oil is in a barrel.",
        "Hot tea is in milk and debt.",
        "A wild fish is a loan.",
    ]
    (tmp_path / "own.txt").write_text("\n".join(uses * 5))
    rows = ["compound,score", "crude oil,5", "hot tea,4", "tea cable,1", "wild fish,2"]
    (tmp_path / "list.csv").write_text("\n".join(r if is_rated else r.split(",")[0] for r in rows))
    base = [f"space.path={tiny_files}/space", "corpus.path=own.txt", "workers.processes=1"]
    run = run_script("evaluate", "task=compositionality", "dataset.path=list.csv", base=base)
    assert run.metrics["coverage"] == 0.75
    assert run.metrics["spearman"] == (pytest.approx(1) if is_rated else None)
    assert run.table("least_compositional")[0]["phrase"] == "wild fish"
    assert "tea cable: too rare" in run.stdout
    assert [bool(row["cosine"]) for row in run.table("predictions")] == [True, True, False, True]
    keys, vectors = read_vectors(run.folder / "observed.txt", "word2vec")
    assert keys == ["crude_oil", "hot_tea", "wild_fish"]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_the_bundled_finder_is_scored_without_a_corpus(run_script, tiny_files):
    base = [f"dataset.path={tiny_files}/heads.dp"]
    run = run_script("evaluate", "task=heads", "heads.convention=content", base=base)
    assert run.metrics["accuracy"] == 1
    assert "heads.convention=content" in run_script("evaluate", "task=induction", base=base).error


def test_the_builder_makes_both_assets(
    run_in_process, monkeypatch, tmp_path, tiny_space, tiny_corpus, kinds_file
):
    monkeypatch.setattr(Space, "load", lambda *_, **__: tiny_space)
    cache = tiny_corpus.cache.root
    arguments = ["--corpus", tiny_corpus.settings.path, "--kinds", kinds_file, "--output", tmp_path]
    assert run_in_process(bundle_heads.main, [*arguments, "--cache-dir", cache]).error is None
    assert SignalFinder.load(tmp_path / "heads").parse(["the", "tea"]) == [1, -1]
    assert (KindScorer.load(tmp_path / "kinds").score("sugar milk") > 0.5).all()
    assert not (tmp_path / "kinds/space").exists()
