"""The options, setting flags and help examples that commands share."""
