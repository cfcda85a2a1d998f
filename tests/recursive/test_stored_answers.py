"""The bundled model answers as it did when released. Only a new model may change the answers."""

import json
from pathlib import Path

import pytest

from npbracket import Bracketer

ANSWERS = Path(__file__).with_name("answers") / "bundled.jsonl"


def test_the_bundled_model_gives_its_stored_answers():
    stored = [json.loads(line) for line in ANSWERS.read_text(encoding="utf-8").splitlines()]
    answers = Bracketer.load().bracket([row["phrase"] for row in stored])
    assert stored
    for answer, row in zip(answers, stored, strict=True):
        assert row == {
            "phrase": answer.phrase,
            "tree": answer.tree,
            "probability": pytest.approx(answer.probability, abs=1e-3),
            "arcs": [*answer.arcs],
            "problem": answer.problem,
            "unknown": answer.unknown,
        }
