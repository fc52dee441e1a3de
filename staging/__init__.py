"""Training and validation pictures that public data sets lack, staged from those that they have."""
