"""The tasks and the builder behind meaning, kinds and content heads."""

import numpy as np
import pytest
import torch

from npbracket import Bracketer, Space
from npbracket.app import bundle_heads
from npbracket.app.tasks import meaning
from npbracket.evaluation.items import paired_test, read_items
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
    assert "model=bundled" in run_script("evaluate", "task=induction", base=base).error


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


@pytest.fixture
def relations_file(tmp_path):
    firsts = {"oil": "fuel", "gas": "fuel", "tea": "drink", "milk": "drink"}
    heads = ["barrel", "debt", "lake", "bank", "loan", "cable", "phone", "fish"]
    rows = [f"{first} {head},{relation}\n" for first, relation in firsts.items() for head in heads]
    (path := tmp_path / "relations.csv").write_text("".join(["compound,relation\n", *rows]))
    return path


def test_a_judgement_by_name_gives_what_its_own_task_does(
    run_script, relations_file, tiny_files, monkeypatch
):
    files = {"tratz": relations_file, "bird": tiny_files / "pairs.csv"}
    monkeypatch.setattr(meaning, "download", lambda name, _: files[name])
    alone = run_script("evaluate", "task=relations", f"dataset.path={relations_file}")
    assert alone.metrics["f1"] == 1
    assert [row["name"] for row in alone.table("results")] == ["phrase", "head word", "both words"]
    trained = run_script("train", "judgements.relations=tratz", "judgements.bird=bird")
    assert trained.metrics["relations"]["by_split"] == alone.metrics["by_split"]
    assert {"judgements.relations", "judgements.bird"} <= trained.metrics["origin"]["data"].keys()
    ours, theirs = read_items(trained.folder), read_items(alone.folder)
    assert [*ours] == ["bird", "relations"]
    assert paired_test(ours["relations"], theirs["relations"]).gain == 0


def test_a_test_that_covers_nothing_costs_no_trained_model(run_script, tmp_path):
    (tmp_path / "odd.csv").write_text("word1,word2,score\nzorb,blick,1\n")
    run = run_script("train", "judgements.similarity=odd.csv")
    assert "similarity" not in run.metrics
    assert (run.folder / "model/model.json").is_file()
    assert "none of the" in run_script("evaluate", "task=meaning", "judgements.bird=odd.csv").error


def test_a_recursive_model_is_rated_on_its_own_vectors(run_script, tiny_files, tiny_cache):
    pairs, phrases = tiny_files / "pairs.csv", tiny_files / "phrases.csv"
    small = ["experiment=recursive", "training.epochs=1", "recursive.width=6"]
    trained = run_script("train", *small, f"judgements.similarity={pairs}")
    model = Bracketer.load(trained.folder / "model")
    first, second, head = model.compose(["crude oil", "gas barrel", "oil"])
    assert read_items(trained.folder)["similarity"].predicted[0] == pytest.approx(first @ second)
    base = [f"model={trained.folder}/model", f"cache_dir={tiny_cache.root}"]
    rated = run_script("evaluate", "task=similarity", f"dataset.path={pairs}", base=base)
    assert float(rated.table("predictions")[0]["cosine"]) == pytest.approx(first @ second, abs=1e-5)
    rated = run_script("evaluate", "task=meaning", f"judgements.plausibility={phrases}", base=base)
    cosine = read_items(rated.folder)["plausibility"].predicted[0]
    assert cosine == pytest.approx(first @ head, abs=1e-5)


def test_a_whole_phrase_encoder_is_rated(run_script, tiny_files, tmp_path):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "crude", "oil", "gas", "barrel"]
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)
    (encoder := transformers.BertModel(config).eval()).save_pretrained(tmp_path / "bert")
    (tmp_path / "bert/vocab.txt").write_text("\n".join(pieces))
    base = ["task=similarity", "encoder.whole=bert", f"dataset.path={tiny_files}/pairs.csv"]
    run = run_script("evaluate", base=base)
    first, second = encoder(torch.tensor([[2, 5, 6, 3], [2, 7, 8, 3]])).last_hidden_state.mean(1)
    cosine = torch.cosine_similarity(first, second, 0).item()
    assert float(run.table("predictions")[0]["cosine"]) == pytest.approx(cosine, abs=1e-5)
    assert "does not use composition" in run_script("evaluate", "composition=dil", base=base).error


def test_single_words_take_no_composition(run_script, tiny_files):
    words = f"dataset.path={tiny_files}/words.csv"
    assert "no part" in run_script("evaluate", "task=similarity", words, "composition=dil").error
