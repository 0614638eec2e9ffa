"""From a handle to its DID, and on to the server that holds the account."""

import re
from urllib.parse import unquote

from tenants.clients.bluesky.xrpc import Rejected, call, reading
from tenants.clients.errors import Reason, Refused, TryLater
from tenants.clients.web.guarded import GuardedClient, origin

HANDLE = r"(?:[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?\.){1,9}[a-zA-Z](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_DID = re.compile(r"did:(?:plc|web):[\w.%-]{1,190}", re.ASCII)
_MAX_DOCUMENT_BYTES = 2**20


def resolve_handle(web: GuardedClient, server: str, handle: str) -> str:
    """Return the DID, or nothing if the handle names nobody."""
    try:
        answer = call(web, server, "GET com.atproto.identity.resolveHandle", params={"handle": handle.lower()})
    except Rejected:
        return ""
    with reading():
        return checked_did(answer["did"])


def find_server(web: GuardedClient, did: str, handle: str, *, plc_url: str) -> str:
    """Return the address of the account's PDS, if its DID document owns up to the handle."""
    method, _, name = did.removeprefix("did:").partition(":")
    url = f"{plc_url}/{did}" if method == "plc" else f"https://{unquote(name)}/.well-known/did.json"
    reply = web.get(url, max_bytes=_MAX_DOCUMENT_BYTES)
    if reply.status in (404, 410):
        raise Refused(f"The account behind @{handle} no longer exists.", Reason.NOT_FOUND)
    if not reply.is_success:
        raise TryLater(f"{reply.url.host} could not say where @{handle} is kept (error {reply.status}).")
    with reading():
        document = reply.json()
        if f"at://{handle}" not in (alias.lower() for alias in document.get("alsoKnownAs", [])):
            raise Refused(f"@{handle} points to an account that does not claim that handle.")
        for service in document.get("service", []):
            if service["id"].endswith("#atproto_pds"):
                return origin(service["serviceEndpoint"])
    raise Refused(f"The account behind @{handle} names no server.")


def checked_did(did: str) -> str:
    if not _DID.fullmatch(did):
        raise ValueError("not a DID")
    return did
