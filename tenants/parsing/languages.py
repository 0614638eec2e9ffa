"""Languages, by their ISO 639-1 codes."""

from functools import cache, lru_cache

from django.conf.locale import LANG_INFO

from tenants.errors import InvalidInput


def find_language(text: str) -> str:
    if code := code_of(text):
        return code
    raise InvalidInput("I don’t know that language. Give its name or its two-letter code, such as Spanish or es.")


@lru_cache
def code_of(text: str) -> str:
    """From a code such as pt or pt-BR, or a name in English or in that language. Empty if it is none of those."""
    typed = text.strip().casefold()
    if not typed:
        return ""
    if (code := typed.replace("_", "-").partition("-")[0]) in _names():
        return code
    in_itself = {str(info.get("name_local")): code.partition("-")[0] for code, info in LANG_INFO.items()}
    known = {name: code for code, name in _names().items()} | in_itself
    return next((code for name, code in known.items() if name.casefold() == typed and code in _names()), "")


def name_of(code: str) -> str:
    """In English."""
    return code and _names().get(code, code)


@cache
def _names() -> dict[str, str]:
    from babel import Locale

    return {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
