"""The word lists and spelling rules of English. The lexicon is `assets.LEXICON`."""

ARTICLES = ["the", "a", "an", "its", "their", "his", "her", "our", "this", "these"]
DETERMINERS = {"a", "an", "the", "this", "that", "these", "those", "each", "every", "some", "any"}
DETERMINERS |= {"my", "your", "his", "her", "its", "our", "their", "no", "another"}
PREPOSITIONS = ["of", "for", "in", "on", "from", "with", "at", "to", "by", "about"]
CONJUNCTIONS = ("and", "or")

# Tokenising: each list holds the alternatives of a regular expression.
ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Sen|Rep|Gov|Inc|Corp|Co|Ltd|Fig|vs|al|cf|ca"
# These can end a sentence. Only the case of the next word shows whether they do.
FINAL_ABBREVIATIONS = "etc|approx|pp|vol|dept|jan|feb|aug|sept|oct|nov|dec"
CLITICS = "s|re|ve|d|ll|m"
NEGATION = "n['’]t"

# Guessing the term of a word that the lexicon lacks.
ADJECTIVE_ENDINGS = ("al", "ic", "ous", "ive", "ed", "ble", "ful", "less", "ary", "ory", "lar")
ADVERB_ENDING = "ly"
PLURAL_ENDINGS = (("ies", "y"), ("sses", "ss"), ("shes", "sh"), ("xes", "x"), ("s", ""))
SINGULAR_ENDINGS = ("ss", "us", "is", "ics")
ORDINAL_AND_DECADE_ENDINGS = "st|nd|rd|th|s"

# Compiling the lexicon: where it departs from Brill's word list.
FUNCTION_WORDS = """
    be am is are was were been being have has had having do does did 's 're 've 'd 'll 'm n't not
    such so as also then there here now very too more most less least much many few several only
    just even still well however thus cannot ca wo per via etc etc. e.g. i.e.
    including regarding according often
"""
# Brill gives these a function word's tag, but inside a noun phrase they carry content.
NOUNS_IN_PHRASES = ("mine", "half", "zero")
ADJECTIVES_IN_PHRASES = ("outside", "inside", "next", "near", "past")

# Content heads: how often a word stands next to each kind of cue shows how the word is used.
HEAD_CUES = {
    "article": "the a an its their his her our your my this these some any no",
    "modal": "to will would can could should must may n't",
    "subject": "i we they he she who",
    "object": "me him them us",
    "be": "is are was were be been",
    "preposition": "of in on for with at by from about into",
}

# Noun phrases in running text. A saved recursive model depends on its coordinators.
COORDINATORS = {"and", "or", "nor", "and/or", "&", "but"}
PREDETERMINERS = {"all", "both", "such", "half"}
NUMERALS = {"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
NUMERALS |= {"eleven", "twelve", "twenty", "dozen", "hundred", "thousand", "million", "billion"}
MULTIPLIERS = {"dozen", "hundred", "thousand", "million", "billion", "trillion"}
DEGREE_WORDS = {"very", "too", "most", "more", "less", "least", "much"}
RARER_PREPOSITIONS = {"between", "into", "over", "under", "through", "during", "against", "among"}
RARER_PREPOSITIONS |= {"within", "without", "across", "after", "before", "around", "per", "as"}
ALL_PREPOSITIONS = (*PREPOSITIONS, *sorted(RARER_PREPOSITIONS))
CLAUSE_WORDS = {"is", "are", "was", "were", "be", "has", "have", "had", "will", "would", "can"}
CLAUSE_WORDS |= {"could", "may", "should", "which", "who", "that"}
NAMES_LIKE_FUNCTION_WORDS = ("US", "IT", "May", "Will")

# Terms in documents. These words say which or how many, and are no part of a thing's name.
QUANTIFIERS = {"all", "both", "such", "other", "same", "own", "many", "much", "more", "most", "few"}
QUANTIFIERS |= {"less", "fewer", "several", "various", "numerous", "certain", "particular", "only"}
QUANTIFIERS |= {"different", "additional", "further", "following", "latter", "very", "enough"}
PORTIONS = {"number", "numbers", "amount", "amounts", "lot", "lots", "variety", "range", "majority"}
PORTIONS |= {"kind", "kinds", "sort", "sorts", "type", "types", "example", "examples", "percent"}
PORTIONS |= {"part", "parts", "portion", "portions", "rest", "half", "couple", "series", "set"}
