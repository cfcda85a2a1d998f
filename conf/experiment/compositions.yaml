# @package _global_
# For train.py: a sweep of all twelve composition models.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      composition: add,mult,wadd,vadd,dil,fulladd,lexfunc,plf,matrix,wmask,fulllex,transweight
