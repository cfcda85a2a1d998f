# Model-labelled, and bundled. dataset.path takes its place.
path: null
