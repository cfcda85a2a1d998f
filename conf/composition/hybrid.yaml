name: hybrid
adjective: lexfunc
noun: wadd
# For example: +composition.adjective_options.ridge=1
adjective_options: {}
noun_options: {}
