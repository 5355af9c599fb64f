"""Looking back at what was decided: replays, redrives and recorded pipelines."""
