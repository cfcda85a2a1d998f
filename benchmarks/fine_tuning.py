"""python -m benchmarks.fine_tuning: a fine-tuned encoder beside the same one frozen."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.accuracy import ENCODERS, STRONG, SVM, make_studies
from npbracket.bracketing.classifiers import make_classifier
from npbracket.bracketing.features.base import EncoderSettings
from npbracket.bracketing.pretrained import PretrainedEncoder
from npbracket.datasets.phrase import LEFT, LabelledPhrase
from npbracket.evaluation.report import format_table
from npbracket.progress import progress
from npbracket.storage.cache import Cache

_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 3, 32, 5e-5


def fine_tuned_logits(
    source: str, training: Sequence[LabelledPhrase], test: Sequence[LabelledPhrase]
) -> Tensor:
    """From a linear layer on the three words' states, trained together with the encoder."""
    torch.manual_seed(0)
    encoder = PretrainedEncoder(source, torch.device("cpu"), EncoderSettings().depth)
    head = nn.Linear(3 * encoder.model.config.hidden_size, 1)

    def logits(phrases: Sequence[LabelledPhrase]) -> Tensor:
        _, states = encoder([phrase.words for phrase in phrases], [None] * len(phrases))
        return head(states.flatten(1))[:, 0]

    parameters = [*encoder.model.train().requires_grad_().parameters(), *head.parameters()]
    batches = [b for _ in range(_EPOCHS) for b in torch.randperm(len(training)).split(_BATCH_SIZE)]
    optimiser = torch.optim.AdamW(parameters, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, len(batches), pct_start=0.1
    )
    for batch in progress(batches, "Fine-tuning"):
        phrases = [training[n] for n in batch]
        is_left = torch.tensor([float(phrase.tree == LEFT) for phrase in phrases])
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits(phrases), is_left).backward()
        optimiser.step()
        schedule.step()
    encoder.model.eval()
    with torch.no_grad():
        return logits(test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--train", type=Path, nargs="+", required=True)
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--encoder", default=ENCODERS[-1])
    parser.add_argument("--cache-dir")
    arguments = parser.parse_args()
    datasets = [*arguments.train, arguments.test]
    *sources, test = make_studies(arguments.corpus, datasets, Cache(arguments.cache_dir)).values()
    encoder = EncoderSettings([arguments.encoder], use_sentences=False)
    test = replace(test, resources=replace(test.resources, encoder=encoder))
    training = replace(test, phrases=[phrase for study in sources for phrase in study.phrases])
    training_table, test_table = (study.table([*STRONG, "encoder"]) for study in (training, test))

    def svm_logits(features: Sequence[str]) -> Tensor:
        fitted = make_classifier(SVM).fit(*training_table.only(features).examples(), 3)
        return fitted(test_table.only(features).blocks())

    tuned = fine_tuned_logits(arguments.encoder, training.phrases, test.phrases)
    models = {
        "frozen": svm_logits(["encoder"]),
        "fine-tuned": tuned,
        "frozen, with strong": svm_logits([*STRONG, "encoder"]),
        "fine-tuned, with strong": tuned + svm_logits(STRONG),
    }
    rows = [
        {"model": name, "accuracy": float(np.mean((logits.numpy() > 0) == test_table.labels))}
        for name, logits in models.items()
    ]
    print(format_table(rows))


if __name__ == "__main__":
    main()
