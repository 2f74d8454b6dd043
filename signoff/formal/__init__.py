"""Proofs of the RTL by induction (docs/proofs.md)."""
