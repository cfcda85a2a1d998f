name: mlp
strengths: [0.1, 0.3, 1]  # weight decay; held-out labels pick one
hidden: 128
dropout: 0.2
epochs: 20
batch_size: 128
learning_rate: 0.005
