name: fulllex
