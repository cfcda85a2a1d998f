"""A GPU must have work to do: few operations, and no wait inside a training step."""

import numpy as np
import torch

from benchmarks.operations import Counts, count_operations
from npbracket.bracketing.classifiers import Classifier, Mlp
from npbracket.bracketing.classifiers.trials import Trial
from npbracket.space import nmf


def test_the_counter_tells_operations_from_views_and_waits():
    values = torch.arange(6.0)
    assert count_operations(lambda: (values.view(2, 3).T + 1).exp())[0] == Counts(operations=2)
    for wait in (values.tolist, values.cpu, values.nonzero, lambda: values[values > 2]):
        assert count_operations(wait)[0].waits == 1


def test_the_whole_matrix_update_takes_a_tenth_of_the_operations():
    basis, products = torch.eye(300), torch.ones(2, 300)
    by_components, whole = (
        count_operations(lambda w=choice: nmf.project(products, basis, 3, w))[0]
        for choice in (False, True)
    )
    assert whole.operations < by_components.operations / 10
    assert whole.waits == 0


def test_thirty_perceptrons_train_in_about_the_operations_of_one():
    rows, mlp = np.arange(20), Mlp(hidden=2)
    data = [torch.arange(20.0)[:, None]], (torch.arange(20) > 9).float()
    trials = [Trial(rows[rows % 10 != n], rows[n::10], mlp.strengths) for n in range(10)]
    batched, _ = count_operations(lambda: mlp.run_trials(*data, trials))
    single, _ = count_operations(
        lambda: Classifier.run_trials(mlp, *data, [Trial(rows, rows, [1])])
    )
    assert batched.operations < 1.2 * single.operations
    assert batched.steps_after_a_wait == 1  # the first, which follows the setting up
