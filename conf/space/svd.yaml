reduction: svd
