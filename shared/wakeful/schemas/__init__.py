"""The bodies of routes and messages. Their class and field names are public."""
