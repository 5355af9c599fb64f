"""What every model needs to run: checkpoints, downloads, the device and caches."""
