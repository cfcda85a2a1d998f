name: induction
