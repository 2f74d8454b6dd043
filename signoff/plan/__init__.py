"""The test plan (docs/coverage.md)."""
