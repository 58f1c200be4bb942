"""Pictures, videos and the browser view of any robot."""
