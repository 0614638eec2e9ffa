import pytest

from publishing.networks.bluesky.richtext import graphemes, rich_text, shortest

LONG_LINK = "https://example.com/2026/a-rather-long-address?from=here"


def facets(text):
    """Each facet as the text that it covers, and what it points to."""
    record = rich_text(text, lambda handle: "did:plc:ada" if handle == "ada.bsky.social" else "")
    found = []
    for facet in record.get("facets", []):
        [feature] = facet["features"]
        covered = record["text"].encode()[facet["index"]["byteStart"] : facet["index"]["byteEnd"]].decode()
        found.append((covered, feature.get("uri") or feature.get("did") or feature["tag"]))
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"👨‍👩‍👧‍👦 語 {LONG_LINK}.", [(LONG_LINK, LONG_LINK)]),
        ("(see example.com/a#part)", [("example.com/a#part", "https://example.com/a#part")]),
        ("Thanks, @Ada.bsky.social.", [("@Ada.bsky.social", "did:plc:ada")]),
        ("@ada @nobody.bsky.social @ada.bsky.social@example.social me@ada.bsky.social", []),
        ("é #café, #日本語! #1 a#b #️⃣ # ##", [("#café", "café"), ("#日本語", "日本語")]),
        ("#" + "a" * 65, []),
    ],
)
def test_facets_cover_the_right_bytes(text, expected):
    assert facets(text) == expected


@pytest.mark.parametrize(
    "link",
    [
        "https://wiki.example.com/wiki/東京タワー",
        "https://news.example.com/he/מאמר-חדש",
        "https://wiki.example.com/wiki/Αθήνα_(πόλη)",
        "https://wiki.example.com/s?q=café",
        "https://wiki.example.com/wiki/हिन्दी#इतिहास",
        "https://wiki.example.com/wiki/Москва_—_Петушки",
        "https://wiki.example.com/wiki/L’Été",
        "https://example.com#part",
    ],
)
@pytest.mark.parametrize("around", ["{}", "Read {}.", "({})", "見て{}。次", "«{}», he said", "{}❤️", "{}—or not"])
def test_a_link_in_any_script_is_whole(link, around):
    assert facets(around.format(link)) == [(link, link)]


def test_a_link_is_shortened_only_to_make_room():
    label = "example.com/2026/a-rathe..."
    text = f"{'語' * (300 - len(label) - 6)} {LONG_LINK} #tag"
    assert graphemes(shortest(text)) == 300
    assert rich_text(text, str)["text"] == shortest(text)
    assert facets(text) == [(label, LONG_LINK), ("#tag", "tag")]
