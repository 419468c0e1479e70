"""Formats the api's responses for the terminal."""
