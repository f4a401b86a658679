"""What Pyrite's own estimators and transformers are built from."""
