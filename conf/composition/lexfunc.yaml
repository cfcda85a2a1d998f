name: lexfunc
ridge: 0.3
bias: false
min_phrases: 3  # a rarer modifier falls back to wadd
