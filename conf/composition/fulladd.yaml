name: fulladd
ridge: null  # chosen by generalised cross-validation
bias: false
