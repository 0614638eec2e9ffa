"""Small files that are dear to read, and large honest ones. Run as a module, it takes one file through its door."""

import json
import resource
import struct
import sys
import zlib
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile
from zoneinfo import ZoneInfo

import httpx

from publishing.imports.sheets import read_schedule
from publishing.media.preparing import prepare
from tenants.clients.errors import ServiceError
from tenants.clients.web.guarded import Reply
from tenants.errors import InvalidInput
from twitter.sources.feeds import opml, site

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def workbook(rows, *, sheets=1, strings="", styles=""):
    numbers, file = range(1, sheets + 1), BytesIO()
    names = "".join(f'<sheet name="s{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    links = "".join(f'<Relationship Id="r{n}" Type="{OFFICE}/worksheet" Target="s{n}.xml"/>' for n in numbers)
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{TYPES}.sheet.main+xml"/>'
        f'<Override PartName="/xl/strings.xml" ContentType="{TYPES}.sharedStrings+xml"/></Types>',
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{OFFICE}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>',
        "xl/strings.xml": f"<sst {MAIN}>{strings}</sst>",
        "xl/styles.xml": f"<styleSheet {MAIN}>{styles}</styleSheet>",
        **{f"xl/s{n}.xml": f"<worksheet {MAIN}><sheetData>{rows}</sheetData></worksheet>" for n in numbers},
    }
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def repeated_string(size):
    """Every row's text and time are one long shared string."""
    header = '<row><c t="str"><v>text</v></c><c t="str"><v>time</v></c></row>'
    rows = '<row><c t="s"><v>0</v></c><c t="s"><v>0</v></c></row>' * 4000
    return workbook(header + rows, strings=f"<si><t>{'a ' * (size // 2)}</t></si>")


def blank_png(width, height):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(((width + 7) // 8 + 1) * height), 1))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def blank_webp(side):
    stream = b"\x2f" + struct.pack("<I", (side - 1) | (side - 1) << 14) + b"\x88\x88\x08"
    return b"RIFF" + struct.pack("<I4s4sI", 12 + len(stream), b"WEBP", b"VP8L", len(stream)) + stream


def blank_gif(width, height, frames):
    frame = b"," + struct.pack("<HHHHB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\x00"
    return b"GIF89a" + struct.pack("<HHBBB", width, height, 0x80, 0, 0) + bytes(6) + frame * frames + b";"


def box(kind, content=b""):
    return struct.pack(">I4s", len(content) + 8, kind) + content


class Site:
    def __init__(self, body):
        self._body = body

    def with_scheme(self, url):
        return url

    def get(self, url, **_):
        return Reply(404 if httpx.URL(url).path != "/" else 200, httpx.Headers(), self._body, httpx.URL(url))


DOORS = {
    "media": lambda path: prepare(path, path.parent)[1:],
    "sheet": lambda path: read_schedule(path.read_bytes(), zone=ZoneInfo("UTC"), now=datetime.now(UTC)).problems[:1],
    "opml": lambda path: len(opml.feeds_in(path.read_bytes())),
    "feed": lambda path: len(site.fetch(Site(path.read_bytes()), "http://feed.test/", {"seen": []}).entries),
    "page": lambda path: site.resolve(Site(path.read_bytes()), "http://page.test/")[0].address,
}


def main(door, path):
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20, 500 * 2**20))
    before = resource.getrusage(resource.RUSAGE_SELF)
    try:
        outcome = f"accepted: {DOORS[door](Path(path))}"
    except (InvalidInput, ServiceError) as error:
        outcome = f"refused: {error}"
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = sum(own[:2]) + sum(children[:2]) - sum(before[:2])
    print(json.dumps({"outcome": outcome[:300], "seconds": seconds, "megabytes": children.ru_maxrss / 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
