reduction: nmf
