"""The console's login: a signed cookie, which every worker accepts until it expires or is signed out."""

import hmac
import secrets
import time
from dataclasses import dataclass
from urllib.parse import quote, unquote

from issuetracker.store import sessions as stored
from issuetracker.store.database import Queries

COOKIE = "issuetracker_session"
MAX_SESSION_SECONDS = 14 * 86400
MAX_NAME_CHARS = 40


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    name: str
    expiry: int


def same_secret(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode(errors="replace"))


async def _signature(db: Queries, token: str, host: str, claim: str) -> str:
    key, signed = f"{await stored.key(db)} {token}", f"session {host} {claim}"
    return hmac.new(key.encode(errors="replace"), signed.encode(errors="replace"), "sha256").hexdigest()


async def open_session(db: Queries, token: str, host: str, name: str) -> str:
    expiry = int(time.time()) + MAX_SESSION_SECONDS
    claim = f"{expiry}|{quote(name[:MAX_NAME_CHARS], safe='')}|{secrets.token_hex(16)}"
    return f"{claim}|{await _signature(db, token, host, claim)}"


async def find_session(db: Queries, token: str, host: str, cookie: str) -> Session | None:
    """None unless the cookie is ours, was made for this host name, and has neither expired nor been ended."""
    claim, _, signature = cookie.rpartition("|")
    if not same_secret(signature, await _signature(db, token, host, claim)):
        return None
    expiry, name, session_id = claim.split("|")
    if int(expiry) <= time.time() or await stored.has_ended(db, session_id):
        return None
    return Session(session_id, unquote(name), int(expiry))
