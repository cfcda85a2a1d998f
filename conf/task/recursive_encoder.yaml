name: recursive_encoder
