"""Opens ports in a sandbox, sends their sockets to the service, and then becomes the command.

It is started as `python -I -S listen.py CHANNEL PORTS COMMAND...`. CHANNEL is the file descriptor
of a socket, and PORTS is a list with commas. The first socket that it sends is the proxy's.
"""

import os
import signal
import socket
import sys
from contextlib import suppress

_LOOPBACK = "localhost,127.0.0.1,::1"


def _listen_on(port: int) -> list[socket.socket]:
    listeners = []
    try:
        listeners.append(socket.create_server(("127.0.0.1", port)))
    except OSError as error:
        print(f"allow_hosts: the sandbox cannot use port {port}: {error}", file=sys.stderr)
    with suppress(OSError):
        listeners.append(socket.create_server(("::1", port), family=socket.AF_INET6))
    return listeners


def main() -> int:
    channel, ports, *command = sys.argv[1:]
    listeners = [each for port in ports.split(",") if port for each in _listen_on(int(port))]
    proxy = socket.create_server(("127.0.0.1", 0))
    with socket.socket(fileno=int(channel)) as service:
        socket.send_fds(service, [b"+"], [each.fileno() for each in (proxy, *listeners)])
        # macOS may discard a socket that is in transit and no longer open in any process.
        service.recv(1)
    url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    names = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": _LOOPBACK}
    variables = os.environ | names | {name.upper(): value for name, value in names.items()}
    variables |= {"NODE_USE_ENV_PROXY": "1", "YARN_HTTP_PROXY": url, "YARN_HTTPS_PROXY": url}
    # Python ignores these, and a program that it becomes would too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


if __name__ == "__main__":
    sys.exit(main())
