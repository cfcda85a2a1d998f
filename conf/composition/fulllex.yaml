name: fulllex
activation: tanh
min_phrases: 3
rank: 2
