"""What a round costs in REMINDER and in its peers. The method is in docs/performance.md."""
