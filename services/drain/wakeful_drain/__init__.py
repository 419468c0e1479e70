"""The drain service, which publishes the rows of the outbox table to JetStream.

The other services write their messages to the outbox, in the same transaction as the change that
caused them. The drain also sends notifications, and deletes old rows from Postgres.
"""
