import pytest

from tenants.decoding import decode_text
from tenants.errors import InvalidInput


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("text", ["", "a=1", "café “ok” €5\r\n", "text,time\n一つの投稿です🚀,9:00"])
def test_unicode(text, mark, encoding):
    assert decode_text((mark + text).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("text", ["café “größer” €5", "¿Mañana? ¡Sí! El niño", "£5", "«\xa0café\xa0»", "“Olé…”"])
def test_western_text(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "déjà vu".encode() + b"\xe9", "привет".encode("cp1251"), b"\xff\xfea"],
)
def test_what_would_be_garbled_is_refused(data):
    with pytest.raises(InvalidInput, match="UTF-8"):
        decode_text(data)
