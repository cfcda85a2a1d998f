name: svm
strengths: [0.1, 0.3, 1, 3, 10, 30, 100]  # C; held-out labels pick one
