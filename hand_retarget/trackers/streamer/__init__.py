"""Hand Tracking Streamer, an app for the Quest that sends lines of text in Unity's axes, by TCP or UDP."""
