name: dil
