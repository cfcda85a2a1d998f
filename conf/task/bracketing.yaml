name: bracketing
