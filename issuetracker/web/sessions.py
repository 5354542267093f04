"""The console's login: a cookie signed with API_TOKEN, so every worker accepts it and none has to store it."""

import hmac
import time
from urllib.parse import quote, unquote

COOKIE = "issuetracker_session"
MAX_SESSION_SECONDS = 14 * 86400
MAX_NAME_CHARS = 40


def same_secret(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode(errors="replace"))


def _signature(token: str, host: str, claim: str) -> str:
    signed = f"session {host} {claim}".encode(errors="replace")
    return hmac.new(token.encode(errors="replace"), signed, "sha256").hexdigest()


def open_session(token: str, host: str, name: str) -> str:
    claim = f"{int(time.time()) + MAX_SESSION_SECONDS}|{quote(name[:MAX_NAME_CHARS], safe='')}"
    return f"{claim}|{_signature(token, host, claim)}"


def name_in_session(token: str, host: str, cookie: str) -> str | None:
    """None unless the cookie is ours, was made for this host name and has not expired."""
    claim, _, signature = cookie.rpartition("|")
    if not same_secret(signature, _signature(token, host, claim)):
        return None
    expiry, _, name = claim.partition("|")
    return unquote(name) if int(expiry) > time.time() else None
