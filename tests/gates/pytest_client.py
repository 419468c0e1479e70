"""Stands in for `python -m pytest`, by asking `pytest_server` to do the run.

It sends its folder, variables, arguments and standard streams, and exits with the run's status.
It starts hundreds of times, so it uses `_socket`, which loads much faster than `socket`.
"""

import _socket
import marshal
import posix
import sys

connection = _socket.socket(_socket.AF_UNIX)
connection.connect(posix.environ[b"GATE_TESTS_PYTEST_SOCKET"])
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
connection.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
connection.sendall(marshal.dumps((posix.getcwd(), posix.environ, sys.argv[1:])))
connection.shutdown(_socket.SHUT_WR)
posix._exit(connection.recv(1)[0])
