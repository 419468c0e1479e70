"""Upgrades from a real release, installed from its commit. scripts/test-upgrade runs these."""
