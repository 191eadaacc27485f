"""Who may call a service: the cluster's token, its TLS files, and what every call must declare."""

import os
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from demar_core.errors import ClusterError

MAX_MESSAGE_BYTES = 64 << 20
"""No service sends or takes a larger message."""

VERSION = version("demar")
TOKEN_KEY, VERSION_KEY, RUN_KEY = "authorization", "demar-version", "demar-run"


@dataclass(frozen=True)
class Access:
    token: str = field(default="", repr=False)
    authority: bytes | None = None
    """The certificate that clients trust. With it, they use TLS."""
    certificate: bytes | None = None
    """A server's certificate. With it and its key, the server uses TLS."""
    key: bytes | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls) -> "Access":
        """Secrets never come from arguments, which other users of a machine can list."""
        certificate, key = _read("DEMAR_TLS_CERT"), _read("DEMAR_TLS_KEY")
        if (certificate is None) != (key is None):
            raise ClusterError("DEMAR_TLS_CERT and DEMAR_TLS_KEY must be set together.")
        return cls(secret("DEMAR_TOKEN"), _read("DEMAR_TLS_CA"), certificate, key)

    @property
    def bearer(self) -> str:
        """The token as calls carry it. A digest is valid metadata, whatever characters the token has."""
        return f"Bearer {sha256(os.fsencode(self.token)).hexdigest()}"


def secret(variable: str) -> str:
    """The value of an environment variable, or else the content of the file named by `VARIABLE_FILE`."""
    return (
        os.environ.get(variable) or (_read(f"{variable}_FILE") or b"").decode("utf-8-sig", "replace")
    ).strip()


def _read(variable: str) -> bytes | None:
    if not (path := os.environ.get(variable)):
        return None
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        # The value may be the secret itself, given by mistake, so it is not repeated.
        raise ClusterError(f"Cannot read the file that {variable} names: {error.strerror}.") from None
    if not data.strip():
        raise ClusterError(f"The file that {variable} names is empty.")
    return data
