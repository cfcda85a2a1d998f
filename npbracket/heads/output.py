"""Splitting typed text into words, and writing out their dependency trees."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from npbracket.corpus.raw_text import encode_block
from npbracket.datasets.conllu import ROOT
from npbracket.errors import NpbracketError
from npbracket.heads.text import is_word


@dataclass(frozen=True)
class Heads:
    """The dependency tree of one phrase or sentence. Without one, `problem` says why."""

    text: str
    words: list[str] = field(default_factory=list)
    arcs: list[int] = field(default_factory=list)
    """For each of `words`, the position of the word that it depends on, and -1 for the head."""
    source: str | None = None
    """What answered: the `bracketer`, a `content finder` or a `function finder`."""
    problem: str | None = None

    @property
    def head(self) -> str | None:
        """The word that heads the whole text."""
        return self.words[self.arcs.index(ROOT)] if self.arcs else None


def split_words(sentence: str) -> list[str]:
    """Split a sentence as corpus text is split, and drop the punctuation."""
    line = " ".join(sentence.split())
    tokens = []
    if line:
        shard = encode_block(bytearray(line.encode(errors="replace")))
        tokens = shard.forms.take(shard.tokens).to_pylist()
    if not (words := [token for token in tokens if is_word(token)]):
        raise NpbracketError(f'{sentence[:40]!r} holds no word. Give some, such as "green car".')
    return words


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
