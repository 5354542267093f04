"""TLS for sites that stopped updating, and what to tell the operator when a handshake fails."""

import ssl
from functools import cache

_OP_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it from Python 3.12.
_LEGACY_ADVICE = "if the site only speaks old TLS, turn on legacy_tls in its site settings"


@cache
def tls_context(legacy: bool) -> ssl.SSLContext:
    """Either way the certificate is verified."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    if legacy:
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.options |= _OP_LEGACY_SERVER_CONNECT
    return context


def explain_handshake(error: BaseException, legacy: bool) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = f"its certificate is not trusted ({error.verify_message})"
        if "weak" not in error.verify_message:
            return reason
    else:
        name = getattr(error, "reason", None) or "the server hung up"
        reason = f"the TLS handshake failed ({name.replace('_', ' ').lower()})"
    return reason if legacy else f"{reason}; {_LEGACY_ADVICE}"
