"""Coverage of the RTL and of the golden model (docs/coverage.md)."""
