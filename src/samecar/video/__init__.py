"""From a video or stream to tracks, and the best few crops of each."""
