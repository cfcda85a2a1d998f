name: plausibility
