# For billions of tagged words, such as ukWaC: rare terms and pairs are left out.
path: ???
format: tagged
encoding: latin-1  # as ukWaC is distributed
min_count: 20
min_pattern_count: 3
