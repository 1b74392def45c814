"""Where the server listens, how many connections it can hold, and the links that lead to it."""

import errno
import ipaddress
import socket
import sys
from urllib.parse import SplitResult, urlencode, urlsplit

import psutil
from tornado.netutil import bind_sockets

from prviz.base.arguments import whole_number

# The last asks for any free port: Windows can reserve the whole range for its virtual machines.
_USUAL_PORTS = [*range(8866, 8916), 0]
_PORT_UNAVAILABLE = (errno.EADDRINUSE, errno.EACCES)  # taken, or reserved
_FILES_OF_SERVER = 96
_FILES_PER_PAGE = 28  # its kernel's sockets and pipes, and the connections of its browser


def listen_on(host: str, port: int | None) -> list[socket.socket]:
    """Bind `port`, or else the first usual port that is free."""
    ports = _USUAL_PORTS if port is None else [whole_number("--port", port, 0, 65535)]
    for candidate in ports:
        try:
            return bind_sockets(candidate, host)
        except OSError as error:
            if error.errno not in _PORT_UNAVAILABLE:
                raise OSError(f"cannot listen on {host}, port {candidate}: {error}") from None
    raise OSError(f"port {candidate} is in use or reserved. Choose another with --port.")


def make_room_for(pages: int) -> int:
    """Raise the limit on open files, which is 256 on macOS. Return how many of `pages` then fit."""
    if sys.platform == "win32":
        return pages
    import resource

    needed = _FILES_OF_SERVER + pages * _FILES_PER_PAGE
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(1, (allowed - _FILES_OF_SERVER) // _FILES_PER_PAGE)


def public_address(url: str) -> SplitResult:
    """The parts of the address at which a proxy shows the server. Its path ends in a slash."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
        raise ValueError(f"--public-url must look like https://example.org/prviz/, not {url!r}.")
    # Browsers name an origin in lower case, and without its scheme's usual port.
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return parts._replace(netloc=host, path=parts.path.rstrip("/") + "/")


def is_loopback(listeners: list[socket.socket]) -> bool:
    return all(ipaddress.ip_address(s.getsockname()[0]).is_loopback for s in listeners)


def links(listener: socket.socket, public: SplitResult | None, token: str) -> list[str]:
    """Every address that opens the dashboard, the public one first."""
    address, port = listener.getsockname()[:2]
    addresses = [address]
    if ipaddress.ip_address(address).is_unspecified:
        cards = [entry for entries in psutil.net_if_addrs().values() for entry in entries]
        addresses = [card.address for card in cards if card.family == listener.family]
    hosts = [f"[{address}]" if ":" in address else address for address in addresses]
    urls = [f"http://{host}:{port}{public.path if public else '/'}" for host in hosts]
    if public:
        urls.insert(0, public.geturl())
    query = f"?{urlencode({'token': token})}" if token else ""
    return [url + query for url in urls]
