name: lexfunc
