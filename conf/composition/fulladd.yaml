name: fulladd
