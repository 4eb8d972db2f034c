"""The study behind docs/defense.md."""
