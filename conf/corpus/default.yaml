# Without a path, the bundled space is used.
path: null
