"""What is said in a video, from its subtitles or its sound."""
