name: mult
