"""From a video and its tracker's boxes to the best few crops of each track."""
