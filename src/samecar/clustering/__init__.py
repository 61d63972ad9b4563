"""Pseudo-labels: which unlabelled crops are taken to show the same vehicle."""
