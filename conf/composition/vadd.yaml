name: vadd
