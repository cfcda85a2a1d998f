# Compound relations (Tratz 2011; Shwartz and Waterson 2018), for evaluation only
download: tratz
