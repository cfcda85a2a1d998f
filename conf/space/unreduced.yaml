# Vectors have a value for every context, so there are fewer of them.
reduction: none
words: 20000
phrases: 5000
