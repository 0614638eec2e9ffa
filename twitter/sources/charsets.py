"""The text of a feed or a page."""

import threading

import chardet
import webencodings

from tenants.clients.web.guarded import Reply

# Servers send these without knowing.
_DEFAULTS = ("utf-8", "windows-1252")
# chardet loads its tables when first asked, and every thread that asked meanwhile would load its own.
_detecting = threading.Lock()


def text_of(reply: Reply) -> str:
    """chardet reads byte order marks, declarations and the bytes themselves. It needs help with two things.

    It takes UTF-8 with one damaged byte for some other encoding, and it cannot see the server's header.
    """
    as_utf8 = reply.body.decode("utf-8-sig", "replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= max(2 * damaged, 1):
        return as_utf8
    name = reply.headers.get("content-type", "").lower().partition("charset=")[2].strip("\"'; ")
    if not damaged or not (named := webencodings.lookup(name)) or named.name in _DEFAULTS:
        with _detecting:
            name = chardet.detect(reply.body, max_bytes=len(reply.body) or 1)["encoding"] or "utf-8"
    # On the web, a name such as ISO-8859-1 or GB2312 stands for the larger encoding that grew out of it.
    named = webencodings.lookup(name)
    return webencodings.decode(reply.body, named)[0] if named else reply.body.decode(name, "replace")
