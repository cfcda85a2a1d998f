# The tests of meaning that download by name.
similarity: simlex
bird: bird
relations: tratz
