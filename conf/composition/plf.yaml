name: plf
