"""NATS JetStream. A message means "look again": it carries names, never state."""
