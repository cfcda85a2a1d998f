"""The scope of a word beside "and": old (men and women), but (spinal cord) and brain.

In `X N and N` the outer word is the modifier, and in `X and X N` it is the head. Either way it
belongs with the near conjunct, and the question is whether the far one shares it.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from npbracket.bracketing.classifiers import Classifier, Svm
from npbracket.bracketing.paper.tokens import is_conjunction
from npbracket.composition.base import Constituent
from npbracket.composition.composer import Composer
from npbracket.datasets.coordination import OWN_HEAD, OWN_MODIFIER, SHARED_HEAD, SHARED_MODIFIER
from npbracket.errors import NpbracketError
from npbracket.language.phrase import Phrase
from npbracket.language.tree import Tree
from npbracket.space.associations import associations_of
from npbracket.space.space import Space

COORDINATED = "coordinated"  # the corpus pattern that this needs
FEWEST_CASES = 10  # of each scope
_STRENGTH = 1.0


def _outer_word_is_head(words: Sequence[str]) -> bool:
    return is_conjunction(words[1])


def readings(words: Sequence[str]) -> tuple[Tree, Tree]:
    """Return the tree in which the outer word is shared, and the one in which it is not."""
    return (
        (SHARED_HEAD, OWN_HEAD) if _outer_word_is_head(words) else (SHARED_MODIFIER, OWN_MODIFIER)
    )


def scopes(cases: Sequence[Phrase]) -> np.ndarray:
    """Return whether the outer word is shared in each case. Too few cases are refused."""
    is_shared = _is_shared(cases)
    if np.bincount(is_shared, minlength=2).min() < FEWEST_CASES:
        raise NpbracketError(
            f"Coordination needs at least {FEWEST_CASES} cases of each scope. Add more."
        )
    return is_shared


def _is_shared(cases: Sequence[Phrase]) -> np.ndarray:
    return np.array([case.tree == readings(case.words)[0] for case in cases])


def fit_coordinator(space: Space, composer: Composer, cases: Sequence[Phrase]) -> Classifier:
    """Return a classifier that gives the log odds that a phrase's outer word is shared."""
    blocks = coordination_features(space, composer, [case.words for case in cases])
    labels = torch.as_tensor(_is_shared(cases), device=space.device).float()
    return Svm().fit(blocks, labels, _STRENGTH)


def shared_probabilities(
    space: Space, composer: Composer, coordinator: Classifier, phrases: Sequence[Sequence[str]]
) -> list[float]:
    """Return the probability that the outer word is shared, for each four-word phrase."""
    return coordinator(coordination_features(space, composer, phrases)).double().sigmoid().tolist()


@torch.no_grad()
def coordination_features(
    space: Space, composer: Composer, phrases: Sequence[Sequence[str]]
) -> list[Tensor]:
    """Return blocks of features for four-word phrases: cosines, agreement, counts and roles."""
    is_head = np.array([_outer_word_is_head(words) for words in phrases])[:, None]
    rows = np.arange(len(phrases))[:, None]
    words = space.finder.find(phrases)
    roles = words[rows, np.where(is_head, [3, 2, 0], [0, 1, 3])]  # outer, near, far
    near_pair = words[rows, np.where(is_head, [2, 3], [0, 1])]
    far_pair = words[:, [0, 3]]

    counts, (outer, near, far) = associations_of(space), roles.terms.T
    together = [counts.measures(*pair.terms.T) for pair in (near_pair, far_pair)]
    conjoined = [
        np.log1p(sum(counts.count(*ends, pattern=COORDINATED) for ends in [(one, far), (far, one)]))
        for one in (near, outer)
    ]
    agreement = [
        flags[:, [0, 1]] == flags[:, [2]] for flags in (roles.is_adjective, roles.is_plural)
    ]
    vectors = space.table[torch.as_tensor(roles.rows, device=space.device)]
    modifier, head = (
        Constituent.of_words(space.table, column)
        for column in torch.as_tensor(near_pair.rows, device=space.device).T
    )
    is_adjective = torch.as_tensor(near_pair.is_adjective[:, 0], device=space.device)
    vectors = torch.cat([vectors, composer(modifier, head, is_adjective).vectors[:, None]], 1)
    cosines = (vectors[:, [0, 0, 1, 3]] * vectors[:, [1, 2, 2, 2]]).sum(2)
    blocks = [
        [is_head, roles.is_adjective, roles.is_plural, *agreement],
        [*together, *conjoined],
        [counts.roles(roles.terms).reshape(len(phrases), -1)],
    ]
    return [
        cosines,
        *(cosines.new_tensor(np.column_stack(block).astype(float)) for block in blocks),
    ]
