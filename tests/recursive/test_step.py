"""A training step keeps a GPU busy: it never waits, needs no values, and compiles whole."""

import errno
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.operations import count_operations
from npbracket.bracketing.recursive.examples import Batch, labelled_examples
from npbracket.bracketing.recursive.fitting import NetworkTraining
from npbracket.bracketing.recursive.inputs import Inputs, Reader
from npbracket.bracketing.recursive.network import Steps
from npbracket.bracketing.recursive.splitting import Split
from npbracket.bracketing.recursive.targets import GoldTargets
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.language.phrase import Phrase

WORDS = ["crude", "oil", "bank", "loan", "hot", "tea", "gas", "pipeline", "fish", "lake"]
PHRASES = [
    Phrase(tuple(np.roll(WORDS, n)[:length].tolist()), frozenset({(0, 2)}))
    for length in range(3, 11)
    for n in range(3)
]


@pytest.fixture(params=["plain", "encoder"])
def make_training(request, tiny_space):
    encoder = None
    if request.param == "encoder":
        encoder = {"models": [str(request.getfixturevalue("encoder_folder"))]}
    trainer = RecursiveTrainer(tiny_space, recursive={"width": 8}, encoder=encoder)
    network = trainer.new_network(Split([PHRASES], [], [])).train()
    reader = Reader(tiny_space, network.spelling, encoder=network.encoder)
    examples = labelled_examples([PHRASES], [len(PHRASES)], reader)

    def make(device="cpu", steps=None, **changes):
        table, schedule = tiny_space.table.to(device), replace(trainer.schedule, **changes)
        steps = steps and steps(network)
        return NetworkTraining(
            network.to(device), table, [examples], examples, schedule, 1e-3, steps=steps
        )

    return make


def test_no_step_waits(make_training):
    training = make_training()
    assert {
        count_operations(lambda b=b: training.step(b))[0].waits for b in training.batches()
    } == {0}


def test_a_step_runs_on_meta(make_training):
    batch = max(make_training().batches(), key=lambda batch: batch.inputs.length)
    ids, values, pairs, tokens = vars(batch.inputs).values()
    tokens = tokens and replace(tokens, ids=tokens.ids.to("meta"), words=tokens.words.to("meta"))
    inputs = Inputs(ids.to("meta"), values.to("meta"), pairs.to("meta"), tokens)
    targets = GoldTargets(*(tensor.to("meta") for tensor in vars(batch.targets).values()))
    assert make_training("meta").step(Batch(inputs, targets)).is_meta


def test_the_steps_compile_whole_into_a_few_graphs_for_all_lengths(make_training):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    def compiled(network):
        steps = (network._read, network._join)
        return Steps(
            *(torch.compile(s, backend=backend, dynamic=True, fullgraph=True) for s in steps)
        )

    torch.compiler.reset()
    training = make_training(steps=compiled, mixed_precision=False)
    assert all(training.step(batch).isfinite() for batch in training.batches())
    assert 2 <= len(graphs) <= 5  # for eight lengths


def test_bfloat16_reaches_only_the_encoder(make_training, monkeypatch):
    training = make_training()
    training.model.eval()
    batch, network = training.batches()[0], training.model[0]
    monkeypatch.setattr("npbracket.common.precision.has_bfloat16", lambda _: True)
    exact = training.loss(batch).item()
    mixed = training.step(batch)
    assert mixed.dtype == torch.float32
    assert mixed.item() == pytest.approx(exact, rel=0.05)
    assert (mixed.item() != exact) == bool(network.encoder)


def test_an_empty_checkpoint_is_discarded(make_training, tmp_path):
    (tmp_path / "checkpoint").touch()
    assert len(make_training(epochs=1).run("recursive", 0, tmp_path / "checkpoint")) == 1


def test_a_full_disk_at_a_checkpoint_is_the_systems_error(make_training, tmp_path, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", fill)
    with pytest.raises(OSError, match="No space"):
        make_training(epochs=1).run("recursive", 0, tmp_path / "checkpoint")
    assert not [*tmp_path.iterdir()]
