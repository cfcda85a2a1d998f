name: wmask
activation: tanh
min_phrases: 2
