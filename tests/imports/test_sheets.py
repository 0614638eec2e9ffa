from datetime import UTC, date, datetime, time
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile
from zoneinfo import ZoneInfo

import pytest
from openpyxl import Workbook

from publishing.imports.sheets import Row, read_schedule, write_csv
from tenants.errors import InvalidInput

AT = datetime(2027, 3, 14, 8, tzinfo=UTC)
NOW = datetime(2027, 3, 1, tzinfo=UTC)


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return read_schedule(data, zone=ZoneInfo("Europe/Paris"), now=NOW, **options)


def xlsx(*sheets):
    workbook, buffer = Workbook(), BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def zipped(content):
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", content)
    return buffer.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_dialects(separator, encoding, newline):
    text = 'Plan, March\n\n Tweet Text ~TIME\n"Café, ""b"";\nc"~2027-03-14 9:00\n~\n"Hi" he said~ "14 March 9am" \n'
    sheet = read(text.replace("~", separator).replace("\n", newline).encode(encoding))
    assert sheet == ([Row(4, 'Café, "b";\nc', AT), Row(6, '"Hi" he said', AT)], [])


@pytest.mark.parametrize(
    "text",
    [
        "sep=^\ntext^time\nhi^2027-03-14 9:00",
        "scheduled_at,content,notes\n2027-03-14T08:00:00Z,hi,draft",
        "Day,Date,Time,Post\nSun,14/03/2027,9:00 AM,hi",
        "date,time,message\n2027-03-14 00:00:00,09:00:00,hi",
        'text,Publish Date\nhi,"Sunday, March 14, 2027 9:00 AM"',
        "text,when\nhi,14-Mar-27 09:00",
        "text,time\nhi,2027-03-14 9:00\n```\n",
        "text;when\nhi;46460,375",
        "text,date,time\nhi,46460,0.375",
        "text,Time (UTC)\nhi,2027/03/14 8:00",
        "text,time,time zone\nhi,2027-03-14 17:00,Asia/Tokyo",
        "BMW plan,text,time\n,hi,2027-03-14 9:00",
        "text,time\nhi,2027-03-14 4:00 AM EST",
        "text,date,time\nhi,2027-03-14,5pm JST",
        "text,Time (CST)\nhi,2027-03-14 3:00",
        "Text*,Date: any format\nhi,2027-03-14 9:00",
    ],
)
def test_spellings(text):
    assert read(text) == ([Row(2, "hi", AT)], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "when",
    [
        [datetime.fromisoformat("2027-03-14 08:59:59.999")],
        [46460.375],
        ["14.03.2027 9:00"],
        [date(2027, 3, 14), time(9)],
        [datetime.fromisoformat("2027-03-14"), 0.375],
    ],
)
def test_workbooks(when):
    header = ["Text", "Date", "Time"][: len(when) + 1]
    assert read(xlsx([["Notes"]], [["Plan"], [], header, ["a\nb", *when]])) == ([Row(4, "a\nb", AT)], [])


@pytest.mark.slow
def test_workbook_problems():
    sheet = read(xlsx([["text", "time"], ["a", date(2027, 3, 14)], ["#REF!", "2027-03-14 9:00"]]))
    assert [problem.message[:18] for problem in sheet.problems] == ["That date has no t", "There is no text. "]


@pytest.mark.parametrize(
    ("header", "others", "day_first", "month"),
    [
        ("time", [], True, 4),
        ("time", [], False, 3),
        ("time", ["25/04/2027"], None, 4),
        ("time", ["04/25/2027"], None, 3),
        ("date (DD/MM/YYYY)", [], None, 4),
        ("time", ["Thu 04/01/2027"], None, 3),
        ("time", [], None, None),
        ("time", ["25/04/2027", "04/25/2027"], None, None),
    ],
)
def test_ambiguous_dates(header, others, day_first, month):
    sheet = read(
        f"text,{header}\n" + "".join(f"a,{day} 9:00\n" for day in ["03/04/2027", *others]), day_first=day_first
    )
    if month:
        assert (sheet.rows[0].at.month, sheet.problems) == (month, [])
    else:
        assert [problem.number for problem in sheet.problems] == [2]
        assert "03/04/2027" in sheet.problems[0].message


def test_every_problem_is_listed_and_the_past_is_not_one():
    sheet = read(
        "time,text\n2020-01-01 9:00,old\n2027-03-28 2:30,skipped\n"
        "2027-03-14 9:00,\nsoon,a\n2027-03-14,a\n2027-02-30 9:00,a\ntomorrow 9am,a\n2027-03-14 9:00,one, two\n"
    )
    assert [(row.text, bool(row.notice)) for row in sheet.rows] == [("old", False), ("skipped", True)]
    assert [problem.number for problem in sheet.problems] == [4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: "", "is empty"),
        (lambda: "%PDF-1.7\n1 0 obj", "PDF"),
        (lambda: "text,time\nA post with a \0 in it,2027-03-14 9:00", "Line 2 holds a control"),
        (lambda: "Dear all,\nhello", "header"),
        (lambda: "a,b,2027-03-14 9:00", "which columns"),
        (lambda: 'text,time\n"open,2027-03-14 9:00\n"b",2027-03-15 9:00', "Row 2 opens"),
        (lambda: "text,time\n", "no rows"),
        (lambda: "text,Text,time\na,b,c", "same thing"),
        (lambda: 'time,text\n2027-03-14 9:00,"cut sho', "Row 2 opens"),
        (lambda: "text,time\n" + "a,b\n" * 5001, "5,000 rows"),
        (lambda: "," * 5_000_000, "16,384 cells"),
        (lambda: "a" * 6_000_000, "5 MB"),
        (lambda: zipped(bytes(6_000_000)), "unpacks"),
        (lambda: zipped("a"), "not an Excel workbook"),
        (lambda: b"\xd0\xcf\x11\xe0", "old"),
        (lambda: xlsx(*[[["text", "time"], ["a", "b"]]] * 2), "one sheet"),
    ],
)
def test_faults_of_the_whole_file(make, why):
    with pytest.raises(InvalidInput, match=why):
        read(make())


@pytest.mark.parametrize("text", ["=1+1", "+1", "- a list", "@name hi", "'=quoted", "'tis", 'a,"b"\nc 🚀'])
def test_exports_are_inert_and_read_back(text):
    data = b"".join(write_csv(["text", "time"], [[text, AT]]))
    assert data.startswith(b"\xef\xbb\xbf")
    assert data.splitlines()[1][1:2] not in b"=+-@"
    assert read(data) == ([Row(2, text, AT)], [])
