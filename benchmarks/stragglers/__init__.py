"""The study behind docs/participation.md."""
