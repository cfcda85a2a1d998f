"""Features, classifiers, the chart for long phrases, and the Bracketer."""
