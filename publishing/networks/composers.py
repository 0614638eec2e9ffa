"""Links that open a network's own composer."""

from urllib.parse import quote, urlencode

# Telegram allows about 10 kB for all of a message's buttons.
MAX_URL = 4000


def x_composer(**fields: str) -> str:
    """It costs nothing, a link to a post opens in it as a real quote, and anyone may reply. Empty if it is too long."""
    given = {name: value for name, value in fields.items() if value}
    url = f"https://x.com/intent/tweet?{urlencode(given, quote_via=quote)}"
    return url if len(url) <= MAX_URL else ""


def filled_in(template: str, text: str) -> str:
    """Put the text in the place of {text}. If that is too long for a button, the composer opens empty."""
    url = template.replace("{text}", quote(text, safe=""))
    return url if len(url) <= MAX_URL else template.replace("{text}", "")
