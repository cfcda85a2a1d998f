"""The runs of a sweep as one report: tables, tests, plots and a page."""
