name: add
