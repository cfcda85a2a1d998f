name: similarity
