"""npbracket heads: print the head of each phrase or sentence, with the tree under it."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from npbracket.app.commands.inputs import read_input
from npbracket.bracketing.head_finder import BRACKETER, HeadFinder, Heads
from npbracket.datasets.conllu import ROOT
from npbracket.errors import NpbracketError
from npbracket.heads.kinds import SIDES, KindScorer
from npbracket.language.english import DETERMINERS
from npbracket.language.tagger import is_plural, lemma_of, plain_form, term_of

Kinds = list[tuple[str, float]]
"""Each word of a two-word noun, with the probability that the noun names a kind of it."""


def run(arguments: Namespace) -> None:
    """Answer every line that has an answer, and then fail if any had none."""
    finder = HeadFinder.load(arguments.model, arguments.device)
    scorer = KindScorer.load(None, arguments.device) if arguments.explain else None
    count = refused = 0
    for batch in read_input(arguments)[1]:
        answers = finder.find(
            [row.text for row in batch],
            not arguments.non_projective,
            sentences=[row.sentence for row in batch],
            noun_phrases=arguments.noun_phrases,
        )
        kinds = _kinds(scorer, answers, bool(finder.bracketer)) if scorer else {}
        for number, (row, answer) in enumerate(zip(batch, answers, strict=True)):
            count += not row.is_filler
            if not (row.text.strip() or row.problem):
                continue
            if problem := row.problem or answer.problem:
                print(f"Line {row.place.line if row.place else count}: {problem}", file=sys.stderr)
                answer, refused = Heads(row.text, problem=problem), refused + 1
            _write(answer, kinds.get(number, []), arguments.format, bool(finder.bracketer))
        sys.stdout.flush()
    if refused:
        raise NpbracketError(f"{refused} of the lines got no answer.")


def _kinds(scorer: KindScorer, answers: Sequence[Heads], is_screened: bool) -> dict[int, Kinds]:
    """Score the answers that are two content words, after any determiner."""
    pairs = {}
    for number, answer in enumerate(answers):
        words = answer.words[1:] if answer.words[2:] else answer.words
        is_bare = words == answer.words or answer.words[0].lower() in DETERMINERS
        is_noun = answer.source == BRACKETER or not is_screened
        if len(words) == 2 and is_bare and is_noun and all(map(term_of, words)):
            pairs[number] = words
    # The scorer learnt from dictionary entries, which are mostly singular.
    typed = list(pairs.values())
    asked = [
        [first, last if is_learnt else _singular(last)]
        for (first, last), is_learnt in zip(typed, scorer.has_learnt(typed), strict=True)
    ]
    scored = zip(pairs, typed, scorer.score(asked).tolist(), strict=True)
    return {number: list(zip(words, chances, strict=True)) for number, words, chances in scored}


def _singular(word: str) -> str:
    return lemma_of(term_of(word)) if is_plural(plain_form(word), term_of(word)) else word


def _write(answer: Heads, kinds: Kinds, format: str, names_source: bool) -> None:
    if format == "jsonl":
        fields = {"text": answer.text, "head": answer.head} | vars(answer)
        fields |= {f"kind_of_{side}": p for side, (_, p) in zip(SIDES, kinds, strict=False)}
        print(json.dumps({key: own for key, own in fields.items() if key != "problem" or own}))
        return
    if answer.problem:
        return
    notes = {"answered_by": answer.source} if names_source else {}
    if kinds:
        notes["kinds"] = "; ".join(
            f"{'a' if chance > 0.5 else 'not a'} kind of {word} ({chance:.2f})"
            for word, chance in reversed(kinds)
        )
    if format == "conllu":
        comments = (f"# {name} = {note}" for name, note in notes.items())
        print(*comments, render_conllu(answer.words, answer.arcs), sep="\n")
    else:
        remarks = (f"[{n}]" if name == "kinds" else f"[by the {n}]" for name, n in notes.items())
        print(render_text(answer.words, answer.arcs), *remarks, sep="\n")


def render_text(words: Sequence[str], heads: Sequence[int]) -> str:
    """Write the root, and under each word its dependents, indented and in sentence order."""
    lines = []
    pending = [(position, 0) for position, head in enumerate(heads) if head == ROOT]
    while pending:
        position, depth = pending.pop()
        lines.append("  " * depth + words[position])
        pending += [(n, depth + 1) for n in reversed(range(len(heads))) if heads[n] == position]
    return "\n".join(lines)


def render_conllu(words: Sequence[str], heads: Sequence[int]) -> str:
    """Write one sentence as CoNLL-U. Printing it adds the blank line that must follow."""
    lines = [f"# text = {' '.join(words)}"]
    for number, (word, head) in enumerate(zip(words, heads, strict=True), 1):
        relation = "root" if head == ROOT else "dep"
        lines.append(f"{number}\t{word}\t_\t_\t_\t_\t{head + 1}\t{relation}\t_\t_")
    return "\n".join(lines) + "\n"
