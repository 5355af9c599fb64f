"""One post's way through the stages, in micro-batches and child processes, within bounds."""
