"""The command line, the settings and the Python API."""
