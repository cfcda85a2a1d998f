"""The command that builds the bundled model, on the planted corpus."""

import pytest

from npbracket import Bracketer
from npbracket.app.bundle import main
from npbracket.app.bundle.recipe import read_recipe

RECIPE = """
space: {dimensions: 8, min_phrase_count: 3}
encoder: {models: ["%s"]}
teacher: &small
  recursive: {width: 8}
  training: {epochs: 1, batch_size: 512, learning_rate: 0.01}
coaching: {training: {epochs: 1, batch_size: 512}}
draft: *small
student: *small
forms: {dimensions: 4}
screen_epochs: 1
mined: {preposition: 30}
"""


def test_a_recipe_becomes_a_model_that_has_learnt_from_mined_phrases(
    tiny_corpus_file, tiny_phrases, tiny_cache, encoder_folder, tmp_path, caplog
):
    caplog.set_level("INFO")
    (tmp_path / "recipe.yaml").write_text(RECIPE % encoder_folder)
    trees = [
        f"(S (NP (NML (JJ {a}) (NN {b})) (NN {c})))" for a, b, c in (p.words for p in tiny_phrases)
    ]
    (tmp_path / "bank.mrg").write_text(
        "\n".join([*trees, "(S (NP (PRP we)) (VP (VB eat) (NN tea)))"])
    )
    paths = {"config": "recipe.yaml", "treebanks": "bank.mrg", "output": "model"}
    arguments = [f"--{flag}={tmp_path / name}" for flag, name in paths.items()]
    main([*arguments, f"--corpus={tiny_corpus_file}", f"--cache-dir={tiny_cache.root}"])

    model = Bracketer.load(tmp_path / "model")
    assert "labelled 30 mined phrases" in caplog.text
    assert model.learnt.contains([["cost", "of", "living", "index"]]).all()
    assert (model.network.encoder, len(model.space.phrases) > 0) == (None, True)
    assert model.bracket("crude oil of the gas barrel")[0].unknown == []


def test_the_bundled_recipe_is_valid_and_can_be_scaled():
    recipe, scaled = read_recipe(None), read_recipe(None, mined=1000)
    assert sum(scaled.mined.values()) == pytest.approx(1000, abs=len(recipe.mined))
    assert recipe.student.recursive == Bracketer.load().network.settings
