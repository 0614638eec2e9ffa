"""Any file is accepted or refused under caps of 10 seconds of CPU and 500 MB."""

import json
import re
import subprocess
import sys

import pytest
from PIL import Image

from tests.media.costly_files import blank_gif, blank_png, blank_webp, box, repeated_string, workbook
from tests.support.media_samples import H264, encoded, exif, video

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")]


LOW_CELL = '<row r="999000"><c r="A999000"><v>1</v></c></row>'
COSTLY = "too much time or memory"
EITHER = "accepted|" + COSTLY
HDR = (
    "-c:v libx265 -preset ultrafast -x265-params log-level=none -pix_fmt yuv420p10le "
    "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
)


def photo(format_name, mode="RGB", **options):
    """48 megapixels, taken sideways, with a location."""
    grain = Image.merge("RGB", [Image.effect_noise((1008, 756), 40) for _ in range(3)]).convert(mode)
    return encoded(grain.resize((8064, 6048)), format_name, exif=exif(gps=True, orientation=6), **options)


def heic_photo():
    return photo("HEIF", quality=30, tile_size=512, enc_params={"preset": "ultrafast"})


def many_tracks():
    return box(b"ftyp") + box(b"mdat") + box(b"moov", box(b"trak", box(b"free") * 2000) * 1000)


def nested_opml():
    return b"<opml><body>" + b'<outline text="a" xmlUrl="a">' * 170_000 + b"</opml>"


def animation(format_name):
    first, *rest = (Image.new("RGB", (8, 8), (shade % 256, 0, 0)) for shade in range(2000))
    return encoded(first, format_name, save_all=True, append_images=rest)


def many_scans():
    data = encoded(Image.new("L", (8000, 8000)), "JPEG", progressive=True)
    return data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 20_000 + data[-2:]


def feed(items):
    return f'<rss version="2.0"><channel><title>a</title>{items}</channel></rss>'.encode()


def items(markup, count):
    return feed(
        "".join(f"<item><guid>{n}</guid><description><![CDATA[{markup}]]></description></item>" for n in range(count))
    )


def many_namespaces():
    declared = " ".join(f'xmlns:a{number:x}="u"' for number in range(15_000))
    return feed("<item><title><b>a</b></title></item>" * 600).replace(b"<rss", f"<rss {declared}".encode())


CASES = {
    "1,000 sheets": ("sheet", lambda: workbook(LOW_CELL, sheets=1000), "more than 50 sheets"),
    "50 sheets": ("sheet", lambda: workbook(LOW_CELL, sheets=50), f"header|{COSTLY}"),
    "wide rows": ("sheet", lambda: workbook('<row><c r="ZZZ1"/></row>' * 100_000), "1,000,000 cells"),
    "shared strings": ("sheet", lambda: workbook("", strings="<si/>" * 900_000), f"header|{COSTLY}"),
    "a repeated string": ("sheet", lambda: repeated_string(200_000), "5 million characters"),
    "styles": ("sheet", lambda: workbook("", styles=f"<cellXfs>{'<xf/>' * 900_000}</cellXfs>"), f"damaged|{COSTLY}"),
    "a huge row": ("sheet", lambda: b"text,time\n" + b"," * 5_000_000, "16,384 cells"),
    "a huge field": ("sheet", lambda: b"text,time\na," + b"1 " * 2_500_000, "too long"),
    "wide titles": ("sheet", lambda: (b"abc," * 16_000 + b"\n") * 55, "header"),
    "a wide header": ("sheet", lambda: b"text,time" + b",a" * 16_000 + b"\na,1/2/27 9:00" * 5000, "ambiguous"),
    "quotations": ("sheet", lambda: b"text,time\n" + (b'"a" b,' * 16_000 + b"\n") * 50, "more cells"),
    "every separator": ("sheet", lambda: b"\n" * 990_000 + b",;\t|a", "header"),
    "blank WebP": ("media", lambda: blank_webp(8000), "20 megapixels"),
    "largest WebP": ("media", lambda: blank_webp(4472), "accepted"),
    "tall PNG": ("media", lambda: blank_png(1, 60_000_000), "30,000 a side"),
    "GIF frames": ("media", lambda: blank_gif(8, 8, 1_000_000), f"frames|{COSTLY}"),
    "APNG frames": ("media", lambda: animation("PNG"), "first frame"),
    "WebP frames": ("media", lambda: animation("WEBP"), "first frame"),
    "JPEG scans": ("media", many_scans, EITHER),
    "JPEG photo": ("media", lambda: photo("JPEG"), "accepted.*3024, 4032"),
    "progressive photo": ("media", lambda: photo("JPEG", progressive=True, subsampling=0), "accepted.*3024, 4032"),
    "HEIC photo": ("media", heic_photo, "accepted.*3024, 4032"),
    "TIFF photo": ("media", lambda: photo("TIFF"), "accepted.*3024, 4032"),
    "clear PNG photo": ("media", lambda: photo("PNG", "RGBA", compress_level=0), EITHER),
    "large AVIF": ("media", lambda: encoded(Image.new("RGB", (8000, 8000)), "AVIF", speed=10), EITHER),
    "MP4 tracks": ("media", many_tracks, "damaged"),
    "8K video": ("media", lambda: video(f"{H264} -an", size="8192x8192", fps=1), "4096 pixels a side"),
    "4K phone video": ("media", lambda: video(HDR, size="3840x2160", fps=20), "accepted"),
    "nested OPML": ("opml", nested_opml, f"no feeds|{EITHER}"),
    "a long feed": ("feed", lambda: items(f"<p>{'Some words. ' * 30}</p>" * 40, 1000), "accepted: 200"),
    "tiny paragraphs": ("feed", lambda: items("<p>Some words.</p>" * 800, 1000), EITHER),
    "empty items": ("feed", lambda: feed("<item/>" * 2_000_000), EITHER),
    "line breaks": ("feed", lambda: items("<br>" * 15_000, 4), "accepted"),
    "nested markup": ("feed", lambda: items("<p>a" * 15_000, 4), EITHER),
    "stray end tags": ("feed", lambda: items("<b>" * 8000 + "</b>a" * 7000, 4), EITHER),
    "a small nested page": ("page", lambda: b"<b>" * 40_000 + b"</b>a" * 25_000, "no feed"),
    "small nested items": ("feed", lambda: items("<b>" * 1000 + "</b>a" * 1000, 30), "accepted"),
    "attributes": ("feed", lambda: items(f"<p {' '.join(f'a{n}' for n in range(34_500))}>a", 1), "accepted: 1"),
    "namespaces": ("feed", many_namespaces, "accepted"),
    "a nested page": ("page", lambda: b"<html>" + b"<a>" * 5_000_000, f"no feed|{COSTLY}"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_is_judged_within_the_caps(tmp_path, name):
    door, make, expected = CASES[name]
    path = tmp_path / "file"
    path.write_bytes(make())
    cost = json.loads(subprocess.check_output([sys.executable, "-m", "tests.media.costly_files", door, path]))
    print(name, cost)
    assert re.search(expected, cost["outcome"])
    assert cost["seconds"] < 10
