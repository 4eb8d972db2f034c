"""The studies behind docs/privacy-evidence.md."""
