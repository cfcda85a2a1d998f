"""Runs the command that builds the bundled model."""

from npbracket.app.bundle import main

main()
