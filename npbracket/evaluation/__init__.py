"""Folds, significance, tasks, reports and plots."""
