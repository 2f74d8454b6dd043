"""The steps of scripts/signoff, one package each."""
