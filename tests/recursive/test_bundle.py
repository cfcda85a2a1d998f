"""The command that builds the shipped models, on the planted corpus."""

import json
import shutil

import pytest
import torch

from npbracket import Bracketer, assets
from npbracket.app.bundle import distilling, main
from npbracket.app.bundle.recipe import read_recipe
from npbracket.app.bundle.unlabelled import Mined
from npbracket.bracketing.recursive.chart import chart_of
from npbracket.common.tensors import CPU

RECIPE = """
space: {dimensions: 8, min_phrase_count: 3}
forms: {dimensions: 4}
detector: {epochs: 1}
mined: {preposition: 30}
recombined: 10
doubted_share: 0.5
teachers:
  - encoder: {models: ["%s"]}
    recursive: &small {width: 8, retyped_share: 0.2, replay: 0}
    training: &short {epochs: 1, batch_size: 512, learning_rate: 0.01}
student:
  recursive: *small
  training: *short
"""
LABELS = """tree\tarcs\tkind
((cost (of living)) index)\t4 3 1 0\tterm
(running (shoes (size 9)))\t2 0 2 3\tquery
((hot tea) (gas barrel))\t2 4 4 0\tquery
"""


def test_a_recipe_becomes_two_models(
    tiny_corpus_file, tiny_phrases, tiny_cache, encoder_folder, tmp_path, caplog, monkeypatch
):
    caplog.set_level("INFO")
    trees = [
        f"(S (NP (NML (JJ {a}) (NN {b})) (NN {c})))" for a, b, c in (p.words for p in tiny_phrases)
    ]
    files = {
        "recipe.yaml": RECIPE % encoder_folder,
        "bank.mrg": "\n".join([*trees, "(S (NP (PRP we)) (VP (VB eat) (NN tea)))"]),
        "test.txt": "(Hot tea) (gas barrels)",
        "LABELS": LABELS,
        "KEPT_BACK": "(fresh fish) lake",
        "STARTER_PHRASES": "(wild bird) forest",
        "NOT_NOUN_PHRASES": "we eat fish",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        if name.isupper():
            monkeypatch.setattr(assets, name, tmp_path / name)
    monkeypatch.setattr("npbracket.app.bundle.building._JUNK", 20)
    paths = {"config": "recipe.yaml", "treebanks": "bank.mrg", "exclude": "test.txt"}
    paths |= {"output": "out", "mined-dir": "mined"}
    arguments = [f"--{flag}={tmp_path / name}" for flag, name in paths.items()]
    main([*arguments, f"--corpus={tiny_corpus_file}", f"--cache-dir={tiny_cache.root}"])

    shutil.copytree(tmp_path / "out/model/space", tmp_path / "out/large/space")
    student, large = (Bracketer.load(tmp_path / "out" / name) for name in ("model", "large"))
    assert (student.model.network.encoder, len(student.space.phrases) > 0) == (None, True)
    assert large.model.network.encoder
    learnt = [["cost", "of", "living", "index"], ["hot", "tea", "gas", "barrel"]]
    assert student.learnt.contains(learnt).tolist() == [True, False]
    assert student.bracket("crude oil of the gas barrel")[0].unknown == []

    # A machine without the corpus builds the same student from the space and the mined phrases.
    again = [f"--space={tmp_path / 'out/model/space'}", f"--output={tmp_path / 'next'}"]
    main([*arguments, *again, f"--cache-dir={tiny_cache.root}"])
    same = Bracketer.load(tmp_path / "next/model").model
    assert torch.equal(same.network.to_word.weight, student.model.network.to_word.weight)

    # As the shipped recipe does, the next build goes on from this student.
    with (tmp_path / "recipe.yaml").open("a") as recipe:
        recipe.write(f"  start: {tmp_path / 'out/model'}\n")
    main([*arguments, *again, f"--cache-dir={tiny_cache.root}"])
    first, following = student.model.network, Bracketer.load(tmp_path / "next/model").model.network
    assert following.spelling.form_rows().keys() == first.spelling.form_rows().keys()
    assert 0 < (following.to_word.weight - first.to_word.weight).abs().max() < 0.1

    mined = Mined.load(tmp_path / "mined")
    assert len(mined.phrases(0)) == 30
    left = mined.counts_without(0, student.space)["adjacent"].counts.sum()  # of the only shard
    assert left == (student.space.patterns["adjacent"].counts - 255).clip(min=0).sum()


def test_the_teachers_labels_are_its_probabilities(tiny_recursive, tiny_phrases):
    words = [("hot", "tea", "bank", "loan"), *(phrase.words for phrase in tiny_phrases)]
    targets = distilling.label([tiny_recursive.model] * 2, words)
    answers = tiny_recursive.bracket(map(" ".join, words[1:]), noun_phrases=True)
    lefts = [a.probability if a.bracketing == "left" else 1 - a.probability for a in answers]
    marginals = targets[3].marginals[:, chart_of(3, CPU).numbers[0, 1, 2]]
    assert marginals.tolist() == pytest.approx(lefts, abs=1e-5)
    torch.testing.assert_close(targets[4].marginals.sum(), torch.tensor(3.0))


def test_the_shipped_recipe_is_that_of_the_shipped_models_and_can_be_scaled():
    recipe, scaled = read_recipe(), read_recipe(mined=1000)
    assert sum(scaled.mined.values()) == pytest.approx(1000, abs=len(recipe.mined))
    shape = json.loads((assets.LARGE_MODEL / "model.json").read_text())["encoder"]
    assert shape["source"] == recipe.teachers[0].encoder.models[0]
