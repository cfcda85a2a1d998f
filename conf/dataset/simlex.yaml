# SimLex-999 (Hill, Reichart and Korhonen 2014), for evaluation only
download: simlex
