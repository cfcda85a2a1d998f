"""Universal part-of-speech tags for treebanks that have Penn's or older ones in their place."""

_OLDER_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC CONJ",
    "DET": "DT PDT WDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS TO PRT",
    "PRON": "PRP PRP$ WP WP$ EX",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' ( ) -LRB- -RRB- HYPH NFP",
    "SCONJ": "",
    "SYM": "",  # $ and # stay, because work on grammar induction counts them as punctuation
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "FW LS GW ADD XX",
}
_UNIVERSAL = {older: tag for tag, names in _OLDER_TAGS.items() for older in (tag, *names.split())}
# Penn's tags do not draw these distinctions, but the relations do.
_BY_RELATION = {("IN", "mark"): "SCONJ", ("TO", "case"): "ADP", ("TO", "prep"): "ADP"}


def universal_tag(coarse: str, fine: str, relation: str) -> tuple[str, str]:
    """Return a word's universal and fine tags, from its two tag columns in CoNLL-U.

    A tag that is neither universal nor Penn's is returned as it is.
    """
    if coarse in _OLDER_TAGS:
        return coarse, fine
    given = next((tag for tag in (coarse.upper(), fine.upper()) if tag in _UNIVERSAL), None)
    if given is None:
        return fine if coarse == "_" else coarse, fine
    tag = _BY_RELATION.get((given, relation), _UNIVERSAL[given])
    is_auxiliary = tag == "VERB" and relation.startswith(("aux", "cop"))
    return "AUX" if is_auxiliary else tag, given if fine == "_" else fine
