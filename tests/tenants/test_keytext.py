import base64
import random
import string

import pytest

from tenants.errors import InvalidInput
from tenants.keys.keytext import looks_like_key, parse_key_block


def generated(length, seed=0):
    return "".join(random.Random(f"{length}-{seed}").choices(string.ascii_letters + string.digits, k=length))


KEY, SECRET, TOKEN, TOKEN_SECRET = generated(25), generated(50), f"1234567890-{generated(39)}", generated(45)
X_KEYS = {"X_API_KEY": KEY, "X_API_SECRET": SECRET, "X_ACCESS_TOKEN": TOKEN, "X_ACCESS_SECRET": TOKEN_SECRET}


@pytest.mark.parametrize(
    "line",
    [
        "{}={}",
        "\ufeff{}={}\r",
        "  export {} = '{}'  ",
        '{}="{}" # mine',
        "{}=“{}”",
        "# note\n{}={} # mine\nSECRET_KEY=not ours\n",
        "{}: {}",
        '"{}": "{}",',
        "{}\t{}",
        "{}:\n\n{}",
    ],
)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_line_styles(line, case):
    assert parse_key_block("\n".join(line.format(case(name), value) for name, value in X_KEYS.items())) == X_KEYS


@pytest.mark.parametrize(
    "block",
    [
        "API Key\n{}\nAPI Key Secret\n{}\nBearer Token\nAAAAAAAAAAAAAAAA\nAccess Token\n{}\nAccess Token Secret\n{}",
        "Consumer Key: {}\nConsumer Secret: {}\nAccess token: {}\nAccess secret: {}",
        "Consumer Key\n{}\nSecret Key\n{}\nAccess Token\n{}\nAccess Token Secret\n{}",
        "Here they are\n{}\n{}\n{}\n{}",
        "{}, {}, {}, {}",
    ],
)
def test_portal_labels_and_bare_values(block):
    assert parse_key_block(block.format(*X_KEYS.values())) == X_KEYS


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("GEMINI_API_KEY=AQ.a#b\nGEMINI_API_KEY='AQ.a#b'", {"GEMINI_API_KEY": "AQ.a#b"}),
        ("HeyGen API key\nYWJj==", {"HEYGEN_API_KEY": "YWJj=="}),
        ("just four plain words", {}),
        (KEY, {}),
    ],
)
def test_other_blocks(text, keys):
    assert parse_key_block(text) == keys


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"X_API_KEY=\nOTHER={KEY}", "X_API_KEY has no value"),
        ('X_API_KEY="" # later', "no value"),
        (f"API Key\nAPI Key Secret\n{KEY}", "X_API_KEY has no value"),
        (f"X_API_KEY={KEY} b", "space"),
        (f"X_API_KEY={KEY}…", "character"),
        (f"X_API_KEY={KEY}\nAPI Key: other", "twice"),
        (f"{TOKEN}\n{TOKEN_SECRET}\n{KEY}\n{SECRET}", "order"),
    ],
)
def test_errors_quote_no_value(text, why):
    with pytest.raises(InvalidInput, match=why) as error:
        parse_key_block(text)
    assert KEY not in str(error.value)


@pytest.mark.parametrize(
    "key",
    [
        *X_KEYS.values(),
        "A" * 21 + generated(30) + "%3D" + generated(50),
        "AIza" + generated(35),
        "AQ." + generated(48),
        "sk_V2_hgu_" + generated(40),
        base64.b64encode(b"0123456789abcdef" * 2 + b"-1700000000").decode(),
        "123456789:" + generated(35),
        "https://example.com/bot123456789:AA" + generated(33),
        "x_api_key=short",
        "qz4k-7mpa-xw2d-hrtn",
        "APP_PASSWORD=qzak-ympa-xwed-hrtn",
        "Access Token Secret: abcdef123456",
    ],
)
@pytest.mark.parametrize("around", ["{}", "here it is: “{}”, thanks", "キーは{}です"])
def test_keys_are_noticed(key, around):
    assert looks_like_key(around.format(key))


@pytest.mark.parametrize("length", [25, 45, 50])
def test_nearly_every_generated_key_is_noticed(length):
    assert sum(looks_like_key(generated(length, seed)) for seed in range(2000)) >= 1990


@pytest.mark.parametrize(
    "text",
    [
        "",
        "API key: never paste yours into a chat.",
        "Set X_API_KEY in your environment.",
        "A very-very-long-term plan for 2026-2027-2028-2029, id 550e8400-e29b-41d4-a716-446655440000",
        f"https://docs.google.com/document/d/{generated(45)}/edit and youtu.be/{KEY}",
        "https://example.com/2027-" + generated(30),
        "#HowToBeAProInAIAndML2027x",
        "InternationalWomensDay2027 ThisIsMyVeryLongClassName GetUserByIdOrNameAsyncV2x",
        "pneumonoultramicroscopicsilicovolcanoconiosis",
        "Fixed in 3d52c29f0e1b4a7788c9d0e1f2a3b4c5d6e7f809",
        "0x52908400098527886E0F7030069857D2E4169EE7",
        "A" * 80 + "H",
    ],
)
def test_ordinary_text_is_not_a_key(text):
    assert not looks_like_key(text)
