"""Lets a sandbox that has no network reach the hosts that `allow_hosts` lists.

`listen` runs first in the sandbox. It opens the proxy's port and the listed loopback ports there,
and sends the listening sockets to the service. `proxy` accepts their connections in the service,
and makes those that `rules` allows. So nothing listens on the host, and no file leads out.
"""
