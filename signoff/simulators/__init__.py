"""The conformance vectors in other simulators, and on gates."""
