"""The commands, their configuration, and the spaCy component. Only this folder knows Hydra."""
