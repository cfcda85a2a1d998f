"""Sizes past which input is refused. The README lists them for users."""

MAX_LINE_CHARACTERS = 1_000_000  # raw corpus text has no such limit
MAX_CELL_CHARACTERS = 1_000_000  # a quoted cell that runs over several lines
MAX_RECORD_CHARACTERS = 100_000_000  # a line of JSON may hold a whole book
MAX_PHRASE_WORDS = 30  # the code of a longer tree would not fit in 64 bits
SHORT_PHRASE_WORDS = 12  # the most for the paper's model, and in a phrase cut from a treebank
MAX_ALTERNATIVES = 100
MAX_SENTENCE_WORDS = 256  # finding its tree takes cubic time
MAX_TREE_DEPTH = 200
MAX_VECTOR_DIMENSIONS = 100_000
MAX_VECTOR_VALUES = 4_000_000_000
MAX_ENCODER_LAYERS = 200
MAX_UNPACKED_BYTES = 1 << 30  # a compressed file inside a saved space or model
