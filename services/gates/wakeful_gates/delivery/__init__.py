"""Delivers the tasks that have passed the gates. Start at `worker`.

There are two kinds of `Delivery`: `branch` lands commits on the target, and `pull_requests` gives
each task a pull request. All of it runs under the project's "landing" lease.
"""
