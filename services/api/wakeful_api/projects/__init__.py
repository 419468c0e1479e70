"""Registers and activates projects, and keeps their agents in line with the settings."""
