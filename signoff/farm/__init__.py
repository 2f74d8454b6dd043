"""Shards, their merge, and the Slurm script."""
