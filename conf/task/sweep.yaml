name: sweep
