"""Reads a libpq URL. The driver would send each option that it does not know to the server, as a setting."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

MAX_CONNECT_SECONDS = 10.0

_TUNING = (
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("fallback_application_name", "load_balance_hosts", "sslcompression", "sslsni"),
)
# What the driver cannot do, with the values that do not insist on it. To drop another would weaken the connection.
_UNSUPPORTED = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
}
_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")


class AddressError(ValueError):
    """Its message holds no secret."""


@dataclass(frozen=True, slots=True)
class Address:
    dsn: str = field(repr=False)
    timeout: float


def read_address(url: str) -> Address:
    base, _, query = url.partition("?")
    options = {name: value for name, value in parse_qsl(query, strict_parsing=True) if name not in _TUNING}
    for name, harmless in _UNSUPPORTED.items():
        if name in options and (value := options.pop(name)) not in harmless:
            raise AddressError(
                f"{name}={value} is not supported. Remove it, and have the server's certificate checked "
                "instead, with sslmode=verify-full&sslrootcert=system"
            )
    if options.get("sslrootcert") == "system":
        if options.setdefault("sslmode", "verify-full") != "verify-full":
            raise AddressError("sslrootcert=system needs sslmode=verify-full")
        if not (authorities := ssl.get_default_verify_paths().cafile):
            raise AddressError("sslrootcert=system finds no certificates here; name a file instead")
        options["sslrootcert"] = authorities
    for name in _FILES:
        if name in options and options.get("sslmode") != "disable" and not Path(options[name]).is_file():
            raise AddressError(f"the {name} file {options[name]} does not exist")
    try:
        timeout = int(options.pop("connect_timeout", 0))
    except ValueError:
        raise AddressError("connect_timeout is a whole number of seconds") from None
    dsn = f"{base}?{urlencode(options)}" if options else base
    return Address(dsn, timeout if timeout > 0 else MAX_CONNECT_SECONDS)
