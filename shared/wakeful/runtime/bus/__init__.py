"""The message bus, which is NATS JetStream.

A message only tells its receiver to read Postgres again. It carries names and never state, so a
message that is lost, late or repeated does no harm.
"""
