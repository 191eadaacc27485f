"""HOST:PORT or unix:PATH, as services are given it."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from demar_core.errors import ClusterError


def split_address(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port is not None and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ClusterError(f"'{address}' is not an address. Give HOST:PORT, such as 127.0.0.1:7400.")


def with_port(address: str, port: int) -> str:
    return address if is_socket_file(address) else f"{address.rpartition(':')[0]}:{port}"


def is_socket_file(address: str) -> bool:
    return address.startswith("unix:")


def check_address(address: str) -> None:
    if not is_socket_file(address):
        split_address(address)


def is_loopback(address: str) -> bool:
    if is_socket_file(address):
        return True
    try:
        found = socket.getaddrinfo(*split_address(address))
    except socket.gaierror as error:
        raise ClusterError(f"Cannot listen on {address}: {error.strerror}.") from None
    return all(ip_address(place[0]).is_loopback for *_, place in found)
