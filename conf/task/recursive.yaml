name: recursive
