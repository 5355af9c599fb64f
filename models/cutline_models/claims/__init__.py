"""From a caption to an AMR graph to the claims that a photo can be asked about."""
