"""Apple's Vision Pro, through its app Tracking Streamer, which serves poses by gRPC."""
