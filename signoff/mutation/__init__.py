"""Plants faults in the RTL, to show that the tests can fail."""
