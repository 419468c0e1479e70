"""A private network of namespaces on one bridge, in which packets can be dropped.

The calling thread moves into a new namespace, which holds the bridge, so the machine's own network
is never changed. The namespaces have no names, and vanish with the last process that uses them.
"""

import ipaddress
import itertools
import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import namespaces
from wakeful_cli.launcher.port import HOST, Port

_SUBNET = ipaddress.ip_network("10.77.0.0/16")
# These are operands of a classic BPF load: two places in an Ethernet frame, and a random number.
_SOURCE, _DESTINATION, _RANDOM = 26, 30, 0xFFFFF038


class NoNamespacesError(Exception):
    """This system or this user cannot make the network. The message says why."""


class Node:
    """A machine with an address. Without a namespace, it is simply this machine."""

    def __init__(self, address=HOST, link=None, descriptor=None):
        self.address, self.link, self.descriptor = address, link, descriptor
        self.namespace = descriptor and _path(descriptor)

    def port(self):
        return _NodePort(self.address)

    @contextmanager
    def entered(self):
        """Run the block, and the processes that it starts, on this machine."""
        if not self.namespace:
            yield
            return
        with namespaces.restored():
            namespaces.enter(self.namespace)
            yield

    def processes(self):
        """Return the processes that were started on this machine, if it has a namespace."""
        found = []
        for process in psutil.process_iter() if self.namespace else ():
            with suppress(OSError):
                is_here = Path(f"/proc/{process.pid}/ns/net").samefile(self.namespace)
                if is_here and process.pid != os.getpid():
                    found.append(process)
        return found


class Loopback:
    """Takes the place of a `Network` where none can be made. It drops no packets."""

    can_drop = False

    def add_node(self):
        return Node()

    def add_address(self):
        return HOST

    def unplug(self, node):
        pass

    def close(self):
        pass


class Network:
    """Moves the calling thread onto a new bridge until `close`. It reaches every node."""

    can_drop = True

    def __init__(self):
        self._numbers, self._filters = itertools.count(1), itertools.count(1)
        self._descriptors = []
        try:
            self._hold_namespace()
            namespaces.enter_new()
            _run("ip", "link set lo up", "link add bridge0 type bridge", "link set bridge0 up")
            # A bridge otherwise takes the lowest address of its links, which come and go.
            _run("ip", "link set bridge0 address 02:00:00:00:00:01")
            _run(
                "ip", "link add sink type veth peer drain", "link set sink up", "link set drain up"
            )
            self.add_address()
            probe = self.add_node()
            self.drop(probe, probe.address, "out").end()
        except (OSError, AttributeError) as error:
            with suppress(OSError, AttributeError):
                self.close()
            raise NoNamespacesError(str(error)) from error

    def add_address(self):
        """Give the caller's own namespace another address, for a server that runs there."""
        address = str(_SUBNET[next(self._numbers)])
        _run("ip", f"address add {address}/{_SUBNET.prefixlen} dev bridge0")
        return address

    def add_node(self):
        number = next(self._numbers)
        with namespaces.restored():
            namespaces.enter_new()
            node = Node(str(_SUBNET[number]), f"node{number}", self._hold_namespace())
        _run(
            "ip",
            f"link add {node.link} type veth peer name eth0 netns {node.namespace}",
            f"link set {node.link} master bridge0 up",
        )
        _run("tc", f"qdisc add dev {node.link} clsact")
        with node.entered():
            own = f"address add {node.address}/{_SUBNET.prefixlen} dev eth0"
            _run("ip", "link set lo up", own, "link set eth0 up")
        return node

    def drop(self, node, peer, direction, share=1.0):
        """Drop a share of the packets that go "out" from the node to an address, or come "in"."""
        return Drop(node, peer, direction, share, next(self._filters))

    def unplug(self, node):
        """Take a node off the network for good. Its peers are not told."""
        _run("ip", f"link set {node.link} nomaster")

    def close(self):
        if self._descriptors:
            namespaces.enter(_path(self._descriptors[0]))
        while self._descriptors:
            os.close(self._descriptors.pop())

    def _hold_namespace(self):
        self._descriptors.append(os.open(namespaces.CURRENT, os.O_RDONLY))
        return self._descriptors[-1]


class Drop:
    """A filter on a node's link, which sends packets to a dead end so that the sender sees nothing.

    It is classic BPF, because small kernels often lack netem and the plain drop action.
    """

    def __init__(self, node, peer, direction, share, number):
        hook, field = {"out": ("ingress", _DESTINATION), "in": ("egress", _SOURCE)}[direction]
        program = [
            f"32 0 0 {field}",  # Load the address.
            f"21 0 3 {int(ipaddress.ip_address(peer))}",  # Pass the packet if it is another.
            f"32 0 0 {_RANDOM}",
            f"37 1 0 {int(share * 0xFFFFFFFF)}",  # Pass it if the number is above the share.
            "6 0 0 1",
            "6 0 0 0",
        ]
        self._place = f"dev {node.link} {hook} pref {number}"
        match = f'protocol ip bpf bytecode "{len(program)},{",".join(program)}"'
        _run("tc", f"filter add {self._place} {match} action mirred egress redirect dev sink")

    def end(self):
        """Remove the filter, and return how many packets it dropped."""
        shown = _run("tc -s -j", f"filter show {self._place}", f"filter delete {self._place}")
        return json.loads(shown)[-1]["options"]["actions"][0]["stats"]["packets"]


class _NodePort(Port):
    def __init__(self, host):
        super().__init__()
        self._host = host

    @property
    def address(self):
        return f"{self._host}:{self.number}"


def _path(descriptor):
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def _run(program, *commands):
    batch = [*program.split(), "-batch", "-"]
    done = subprocess.run(batch, input="\n".join(commands) + "\n", capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"{program} {'; '.join(commands)}: {done.stderr.strip()}")
    return done.stdout
