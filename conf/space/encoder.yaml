kind: encoder
