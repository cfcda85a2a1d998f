"""What every part needs: files, saved artifacts, the cache, devices and training."""
