name: transweight
