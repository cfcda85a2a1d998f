name: compositionality
