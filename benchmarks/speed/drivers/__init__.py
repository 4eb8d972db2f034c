"""Each driver prepares one system in a folder, and returns the way to launch it."""
