name: gated
