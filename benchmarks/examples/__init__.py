"""The study behind docs/examples.md."""
