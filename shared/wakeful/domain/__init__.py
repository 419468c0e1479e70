"""The model and every transition of it. Nothing here does I/O."""
