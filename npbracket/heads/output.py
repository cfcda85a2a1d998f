"""Typed sentences in, and their trees out."""

from collections.abc import Sequence

from npbracket.corpus.raw_text import encode_block
from npbracket.datasets.conllu import ROOT
from npbracket.errors import NpbracketError
from npbracket.heads.text import is_word


def split_words(sentence: str) -> list[str]:
    """The words as a corpus would have them, without punctuation."""
    line = " ".join(sentence.split())
    tokens = []
    if line:
        shard = encode_block(bytearray(line.encode(errors="replace")))
        tokens = shard.forms.take(shard.tokens).to_pylist()
    if not (words := [token for token in tokens if is_word(token)]):
        raise NpbracketError(f'{sentence[:40]!r} holds no word. Give some, such as "green car".')
    return words


def render_text(words: Sequence[str], heads: Sequence[int]) -> str:
    """The root, and under each word its dependents, indented and in sentence order."""
    lines = []
    pending = [(position, 0) for position, head in enumerate(heads) if head == ROOT]
    while pending:
        position, depth = pending.pop()
        lines.append("  " * depth + words[position])
        pending += [(n, depth + 1) for n in reversed(range(len(heads))) if heads[n] == position]
    return "\n".join(lines)


def render_conllu(words: Sequence[str], heads: Sequence[int]) -> str:
    """One sentence. Printing it adds the blank line that CoNLL-U puts after each."""
    lines = [f"# text = {' '.join(words)}"]
    for number, (word, head) in enumerate(zip(words, heads, strict=True), 1):
        relation = "root" if head == ROOT else "dep"
        lines.append(f"{number}\t{word}\t_\t_\t_\t_\t{head + 1}\t{relation}\t_\t_")
    return "\n".join(lines) + "\n"
