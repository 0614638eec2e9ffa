import pytest

from tenants.errors import InvalidInput
from tenants.parsing.decoding import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("text", ["", "API_KEY=abc123\n", "café “ok” €5\r\n", "text,time\n一つの投稿です🚀,9:00"])
def test_unicode(text, mark, encoding):
    assert decode_text((mark + text).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize(
    "text", ["Schöne Grüße aus dem Café, €5", "¿Mañana? ¡Sí! El niño", "£5", "«\xa0café\xa0»", "“Olé…”"]
)
def test_western_text(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Dzień dobry, zapraszamy w środę", "cp1250"),
        ("Günaydın, çarşamba günü açığız", "cp1254"),
        ("Доброе утро, ждём вас в среду", "cp1251"),
        ("Καλημέρα, σας περιμένουμε", "cp1253"),
    ],
)
def test_a_sheet_in_another_windows_encoding(text, encoding):
    sheet = f"text;time\r\n{text};2027-03-14 08:00\r\n"
    assert decode_text(sheet.encode(encoding)) == sheet


@pytest.mark.parametrize(
    "data",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "déjà vu".encode() + b"\xe9", b"\xff\xfea"],
)
def test_what_would_be_garbled_is_refused(data):
    with pytest.raises(InvalidInput, match="UTF-8"):
        decode_text(data)
