name: transweight
transformations: 10
dropout: 0.3
