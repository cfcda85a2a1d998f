# UD English EWT (Silveira et al. 2014), CC BY-SA 4.0
download: ewt
