# The CRAFT treebank (Verspoor et al. 2012), CC BY 3.0
download: craft
