name: matrix
activation: tanh
