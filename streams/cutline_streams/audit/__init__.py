"""Looking back: replays, dead letters and reports."""
