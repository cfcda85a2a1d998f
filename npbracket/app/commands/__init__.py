"""The subcommands of npbracket, each with a `run` that takes the parsed arguments."""
