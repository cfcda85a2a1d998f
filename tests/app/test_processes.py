"""What shows only in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

NPBRACKET = [sys.executable, "-c", "from npbracket.app.cli import main; main()"]
TRAIN = [sys.executable, Path(__file__).parents[2] / "train.py"]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and pipes")


def start(command, **options):
    def take_interrupts():  # a test run in the background inherits their being ignored
        signal.signal(signal.SIGINT, signal.default_int_handler)

    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], PIPE)
    return subprocess.Popen(command, preexec_fn=take_interrupts, **pipes, **options)


def test_help_imports_no_torch():
    command = [sys.executable, "-X", "importtime", *NPBRACKET[1:], "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "usage: npbracket" in run.stdout
    assert "npbracket.app.cli" in imported
    assert not imported & {"torch", "numpy", "sklearn", "hydra"}


def test_a_new_process_in_an_ascii_locale_predicts_the_same(
    tiny_bracketer, tiny_model_folder, tiny_phrases
):
    phrases = ["hot café crème", "gas and oil pipeline", *(phrase.text for phrase in tiny_phrases)]
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output(
        [*NPBRACKET, "bracket", "--model", tiny_model_folder, "--format", "jsonl"],
        input="\n".join(phrases).encode(),
        env=os.environ | ascii_locale,
    )
    rows, answers = map(json.loads, output.splitlines()), tiny_bracketer.bracket(phrases)
    for row, answer in zip(rows, answers, strict=True):
        assert row["tree"] == answer.tree
        assert row["probability"] == pytest.approx(answer.probability, abs=1e-5)


@pytest.mark.parametrize(("ending", "code"), [("interrupt", 130), ("closed pipe", 141)])
def test_bracketing_ends_quietly(tiny_model_folder, tmp_path, ending, code):
    (tmp_path / "many.txt").write_text("hot tea\n" * 50_000)  # more than a pipe holds
    options = ["--model", tiny_model_folder, "--input", tmp_path / "many.txt"]
    with start([*NPBRACKET, "bracket", *options]) as process:
        assert process.stdout.readline() == b"(hot tea)\t1.000\n"
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        errors = process.stderr.read()
    assert process.returncode == code
    assert b"Traceback" not in errors and b"Error" not in errors


def test_an_interrupted_training_ends_quietly(tiny_overrides, tmp_path):
    endless = ["composition=matrix", "training.epochs=99999", "training.patience=99999"]
    with start([*TRAIN, *tiny_overrides, *endless], cwd=tmp_path) as process:
        assert any(b"Fitting matrix" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert process.returncode == 130
    assert b"Traceback" not in errors
    assert not [*tmp_path.rglob("metrics.json")]


def test_training_finishes_quietly_when_its_reader_has_gone(tiny_overrides, tmp_path):
    with start([*TRAIN, *tiny_overrides, "cache_dir=cache"], cwd=tmp_path) as process:
        process.stdout.close()
        errors = process.stderr.read()
    assert process.returncode in (0, 141)
    assert b"Traceback" not in errors and b"Error" not in errors
    assert [*tmp_path.rglob("metrics.json")]
