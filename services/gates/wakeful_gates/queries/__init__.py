"""The SQL that only the gates use."""
