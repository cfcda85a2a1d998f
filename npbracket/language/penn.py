"""A tree in Penn Treebank notation, with labels that are guessed from its words and heads."""

from collections.abc import Sequence

from npbracket.language import english, tagger
from npbracket.language.tree import Tree, escape_brackets, first_word, head_of, last_word
from npbracket.language.typography import plain_typography

_LISTED_TAGS = (
    dict.fromkeys([*english.ALL_PREPOSITIONS, "via", "than"], "IN")
    | dict.fromkeys(["off", "up", "down", "out", "above", "below", "behind", "toward"], "IN")
    | dict.fromkeys([*english.DETERMINERS, *english.PREDETERMINERS, "either", "neither"], "DT")
    | dict.fromkeys(["my", "your", "his", "her", "its", "our", "their"], "PRP$")
    | dict.fromkeys(["i", "you", "he", "she", "it", "we", "they", "me", "him", "them"], "PRP")
    | dict.fromkeys([*english.DEGREE_WORDS, "not", "still", "well", "just", "so"], "RB")
    | dict.fromkeys(["many", "few", "several", "only", "such"], "JJ")
    | dict.fromkeys([*english.NUMERALS, *english.MULTIPLIERS], "CD")
    | dict.fromkeys(english.COORDINATORS, "CC")
)
_PHRASE_LABELS = {"JJ": "ADJP", "VBN": "ADJP", "RB": "ADVP"}


def write_penn(tree: Tree, words: Sequence[str], arcs: Sequence[int]) -> str:
    """Write a noun phrase's tree, with one leaf for each of the words."""
    # In "Cheap Garden Hose", capitals are no sign of a name.
    marks_names = any(word.islower() and tagger.term_of(word) for word in words)
    tags = [_tag(word, marks_names and position > 0) for position, word in enumerate(words)]
    if tags[0] in ("NN", "JJ") and tags[1:2] == ["NNP"] and words[0].istitle():
        tags[0] = "NNP"

    def label(start: int, end: int, outer_head: int) -> str:
        head_tag = tags[head_of((start, end), arcs)]
        if start > outer_head and tags[start] == "IN":
            return "PP"
        if head_tag in _PHRASE_LABELS and not start <= outer_head < end:
            return _PHRASE_LABELS[head_tag]
        if set(tags[start:end]) == {"CD"}:
            return "QP"
        is_possessor = plain_typography(words[end - 1]).endswith(("'s", "s'"))
        return "NML" if end <= outer_head and not is_possessor else "NP"

    def write(part: Tree, outer_head: int | None) -> str:
        if isinstance(part, int):
            # Readers take a backslash before a bracket for an escape.
            gap = " " if words[part].endswith("\\") else ""
            return f"({tags[part]} {escape_brackets(words[part])}{gap})"
        start, end = first_word(part), last_word(part) + 1
        children = " ".join(write(child, head_of((start, end), arcs)) for child in part)
        return f"({'NP' if outer_head is None else label(start, end, outer_head)} {children})"

    return write((tree,) if isinstance(tree, int) else tree, None)


def _tag(word: str, may_be_name: bool) -> str:
    bare = plain_typography(word).strip("\"'()[],;:").removesuffix("'s")
    form = tagger.plain_form(bare)
    term = tagger.term_of(form)
    if form in _LISTED_TAGS and not (may_be_name and bare.isupper()):  # unlike "vitamin A"
        return _LISTED_TAGS[form]
    if not any(map(str.isalnum, form)):
        return "SYM"
    if not term and any(map(str.isdigit, form)):
        return "CD"
    if may_be_name and bare[0].isupper():
        return "NNP"
    match tagger.tag_of(term):
        case tagger.ADJECTIVE:
            return "JJ"
        case tagger.ADVERB:
            return "RB"
        case tagger.VERB if form.endswith("ing"):
            return "VBG"
        case tagger.VERB if form != tagger.lemma_of(term):
            return "NNS" if form.endswith("s") else "VBN"
    return "NNS" if tagger.is_plural(form, term) else "NN"
