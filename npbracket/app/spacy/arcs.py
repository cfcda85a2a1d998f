"""Making the dependency arcs among a phrase's words follow its tree, in spaCy's own scheme."""

from collections.abc import Sequence

from spacy.tokens import Span, Token

from npbracket.app.spacy.words import Word
from npbracket.language.tree import OUTSIDE, Tree, last_word, spans

_MODIFIER_LABELS = {"ADJ": "amod", "VERB": "amod", "NUM": "nummod", "ADV": "advmod"}


def correct_arcs(phrase: Span, words: list[Word], tree: Tree, arcs: Sequence[int]) -> None:
    """Move the arcs among `words` unless they already give `tree`, whose heads are in `arcs`.

    The last word stays the head, as it is in a noun chunk.
    """
    places = {token.i: place for place, word in enumerate(words) for token in word.tokens}
    roots = [word.root for word in words]
    parsed = [places.get(root.head.i, OUTSIDE) if root.head != root else OUTSIDE for root in roots]
    # spaCy makes a preposition the head of its object, and the model does not.
    if any(root.dep_ == "prep" for root in roots[:-1]) or spans(tree) <= implied_spans(parsed):
        return
    moves: list[tuple[int, int]] = []
    if _head(tree, words, arcs, moves) != len(words) - 1:
        return
    top = min(roots, key=lambda root: len([*root.ancestors]))
    if top != roots[-1] and parsed[-1] != OUTSIDE:  # the parser took the phrase for two
        roots[-1].head, roots[-1].dep_ = roots[-1] if top.head == top else top.head, top.dep_
    for place, head in reversed(moves):  # from the top down, so that no arcs form a loop
        if parsed[place] != head:
            _relabel(words, place, head, is_top=roots[place] == top)
            for token in words[place].tokens:
                if token == roots[place] or places.get(token.head.i) != place:
                    token.head = roots[head]
    for token in phrase.doc[phrase.start : words[0].tokens[0].i]:
        # An arc from a determiner into the middle could cross the new ones.
        if (above := places.get(token.head.i)) is not None and not words[above].is_possessor:
            token.head = roots[-1]


def implied_spans(heads: list[int]) -> set[tuple[int, int]]:
    """Return each word with all below it, and each head with its nearer and nearer modifiers."""
    starts, ends = list(range(len(heads))), list(range(1, len(heads) + 1))
    for place in range(len(heads)):
        above = place
        for _ in heads:  # arcs between words, unlike those between tokens, can form a loop
            if (above := heads[above]) == OUTSIDE:
                break
            starts[above], ends[above] = min(starts[above], place), max(ends[above], place + 1)
    modified = {(starts[place], ends[head]) for place, head in enumerate(heads) if head > place}
    return {*zip(starts, ends, strict=True), *modified}


def _head(tree: Tree, words: list[Word], arcs: Sequence[int], moves: list[tuple[int, int]]) -> int:
    """Return the place of the tree's head, and add each arc inside it to `moves`, lowest first."""
    if isinstance(tree, int):
        return tree
    heads = [_head(part, words, arcs, moves) for part in tree]
    is_left_headed = arcs[heads[-1]] == heads[0]
    if len(heads) > 2:  # the conjunction and the conjunct hang on the first
        chosen = heads[0]
    else:
        chosen = heads[0] if is_left_headed and last_word(tree) < len(words) - 1 else heads[-1]
    moves += [(head, chosen) for head in heads if head != chosen]
    return chosen


def _relabel(words: list[Word], place: int, head: int, is_top: bool) -> None:
    """Change a label only where the word stops or starts being a conjunct, or the phrase's head."""
    token: Token = words[place].root
    between = words[head + 1 : place]
    if words[place].is_conjunction:
        token.dep_ = "cc"
    elif any(word.is_conjunction for word in between):
        token.dep_ = "conj"
    elif head > place and (is_top or token.dep_ == "conj"):
        label = _MODIFIER_LABELS.get(token.pos_, "compound")
        token.dep_ = "poss" if words[place].is_possessor else label
