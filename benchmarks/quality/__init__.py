"""The study behind docs/quality-evidence.md."""
