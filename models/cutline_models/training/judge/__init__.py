"""Training the judge: its pairs, its network and its calibration."""
