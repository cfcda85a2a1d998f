"""The shipped models answer as they did when built. Only a new model may change the answers."""

import json
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from npbracket import Bracketer, NpbracketError, assets

ANSWERS = Path(__file__).with_name("answers")


def stored(name):
    lines = (ANSWERS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def check(model, rows):
    assert rows
    for answer, row in zip(model.bracket([row["phrase"] for row in rows]), rows, strict=True):
        assert row == {
            "phrase": answer.phrase,
            "tree": answer.tree,
            "probability": pytest.approx(answer.probability, abs=1e-3),
            "arcs": [*answer.arcs],
            "problem": answer.problem,
            "unknown": answer.unknown,
        }


def test_the_bundled_model_gives_its_stored_answers():
    check(Bracketer.load(), stored("bundled"))


def test_the_large_model_gives_its_stored_answers(monkeypatch):
    pytest.importorskip("peft")
    encoder = json.loads((assets.LARGE_MODEL / "model.json").read_text())["encoder"]
    weights = try_to_load_from_cache(
        encoder["source"], "model.safetensors", revision=encoder["revision"]
    )
    if not isinstance(weights, str):
        pytest.skip("needs the encoder: run npbracket bracket --model large once")
    monkeypatch.setattr("npbracket.common.precision.has_bfloat16", lambda _: False)
    check(Bracketer.load("large"), stored("large"))


def test_offline_the_large_model_says_what_to_do(monkeypatch):
    def offline(*_, **__):
        raise OSError("offline")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(NpbracketError, match="once on a connected one"):
        Bracketer.load("large")
