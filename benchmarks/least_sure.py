"""Fine-tune on a new field's least-sure phrases and on random ones, and see what each earns.

python -m benchmarks.least_sure EWT CRAFT

A model learns the first treebank. The second's gold stands in for the person who corrects it.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from npbracket import Bracketer, RecursiveBracketer, least_sure
from npbracket.bracketing.recursive.splitting import joined
from npbracket.bracketing.recursive.trainer import RecursiveTrainer
from npbracket.evaluation.report import format_table
from npbracket.evaluation.scoring import Scores
from npbracket.language.phrase import Phrase

_POOL = 10_000  # the unlabelled phrases that the user has


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("known")
    parser.add_argument("new")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    trainer = RecursiveTrainer()
    known, new = trainer.split(arguments.known), trainer.split(arguments.new)
    start = Bracketer(trainer.train(known)[0])

    def accuracies(model: Bracketer) -> list[float | None]:
        return [Scores.of(model, joined(split.test)).accuracy() for split in (new, known)]

    rows = [_row("no labels", [accuracies(start)])]
    plans = [(count, way, 1) for count in (200, 500) for way in ("random", "least sure")]
    for count, way, replay in [*plans, (500, "least sure", 0)]:
        scores = []
        for seed in range(arguments.seeds):
            labels = _choose(start, joined(new.training), count, way, seed)
            tuned = RecursiveBracketer.train(
                labels, init=start, recursive={"replay": replay}, seed=seed
            )
            scores.append(accuracies(tuned))
        rows.append(_row(f"{count} {way}{'' if replay else ', no replay'}", scores))
    print(format_table(rows))


def _choose(
    model: Bracketer, phrases: Sequence[Phrase], count: int, way: str, seed: int
) -> list[Phrase]:
    order = np.random.default_rng(seed).permutation(len(phrases))[:_POOL]
    pool = {phrases[n].text: phrases[n] for n in order}
    if way == "random":
        return [*pool.values()][:count]
    return [pool[answer.phrase] for answer in least_sure(model, pool, count)]


def _row(name: str, scores: Sequence[Sequence[float | None]]) -> dict[str, object]:
    (new, known), (new_spread, known_spread) = np.mean(scores, 0), np.std(scores, 0)
    return {"labels": name, "new": new, "±": new_spread, "known": known, "± ": known_spread}


if __name__ == "__main__":
    main()
