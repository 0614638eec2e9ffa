"""The text of a feed or a page, which may name two encodings and be in neither."""

import re

import webencodings

from tenants.clients.web.guarded import Reply

_DECLARED = re.compile(r"""(?:charset|encoding)=["']?([\w-]+)""", re.IGNORECASE)
# Servers and templates say this without knowing.
_DEFAULT = "windows-1252"


def text_of(reply: Reply) -> str:
    """A damaged byte costs one character, and no more."""
    as_utf8 = reply.body.decode("utf-8-sig", "replace")
    damaged = as_utf8.count("\ufffd")
    sound = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - damaged
    is_wide = b"\0" in reply.body[:4]
    # Text in another encoding is never mostly valid UTF-8. ISO 2022 is all ASCII, and shifts with an escape.
    if sound >= damaged and not is_wide and "\x1b$" not in as_utf8:
        return as_utf8
    labels = _DECLARED.findall(f"{reply.headers.get('content-type', '')} {as_utf8[:1024]}")
    named = [each for each in map(webencodings.lookup, labels) if each and not each.name.startswith("utf")]
    if named and not is_wide:
        return webencodings.decode(reply.body, min(named, key=lambda each: each.name == _DEFAULT))[0]
    # Here, so that only a process that has to guess loads the models.
    import chardet

    guess = chardet.detect(reply.body, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    return reply.body.decode(guess or "utf-8", "replace")
