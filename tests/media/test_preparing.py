import random
import struct

import pytest
from PIL import ExifTags, Image, ImageOps

from publishing.media import ffmpeg, images, videos
from publishing.media.mp4 import read_mp4
from publishing.media.preparing import prepare
from tenants.errors import InvalidInput
from tests.media.costly_files import blank_png, blank_webp
from tests.support.media_samples import H264, encoded, exif, gif, jpeg, mp4, png, video

PICTURE = Image.new("RGB", (64, 48), "teal")


@pytest.fixture
def run(tmp_path):
    def run(data):
        source = tmp_path / "-misleading: name.txt"
        source.write_bytes(data)
        prepared = prepare(source, tmp_path)
        assert source.read_bytes() == data
        assert prepared.size == prepared.path.stat().st_size
        assert bool(prepared.note) == (prepared.path != source)
        return prepared

    return run


@pytest.mark.parametrize(
    ("make", "kind", "mime"), [(jpeg, "image", "image/jpeg"), (png, "image", "image/png"), (gif, "gif", "image/gif")]
)
def test_good_pictures_are_untouched(run, make, kind, mime):
    assert run(make())[1:-1] == (kind, mime, len(make()), 64, 48, None, "")


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_location_goes_and_orientation_stays(run, format_name):
    prepared = run(encoded(PICTURE, format_name, exif=exif(gps=True, orientation=6)))
    with Image.open(prepared.path) as image:
        assert set(image.getexif()) <= {ExifTags.Base.Orientation}
        assert ImageOps.exif_transpose(image).size == (prepared.width, prepared.height) == (48, 64)


@pytest.mark.parametrize(
    ("make", "brand", "kind"), [(lambda: encoded(PICTURE, "HEIF"), b"heix", "image"), (mp4, b"XAVC", "video")]
)
def test_cameras_own_brands_are_known(run, make, brand, kind):
    assert run(make()[:8] + brand + make()[12:]).kind == kind


@pytest.mark.parametrize(("mode", "format_name"), [("P", "BMP"), ("CMYK", "JPEG"), ("I;16", "TIFF"), ("RGB", "AVIF")])
def test_other_pictures_are_converted(run, mode, format_name):
    prepared = run(encoded(Image.new(mode, (64, 48)), format_name))
    assert prepared.note
    assert prepared.mime in ("image/jpeg", "image/png")


@pytest.mark.parametrize(("mode", "mime"), [("RGB", "image/jpeg"), ("RGBA", "image/webp")])
def test_large_pictures_are_shrunk(run, monkeypatch, mode, mime):
    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", 20_000)
    prepared = run(encoded(Image.frombytes(mode, (400, 200), random.Random(0).randbytes(80_000 * len(mode))), "PNG"))
    assert prepared.size <= 20_000
    assert prepared.mime == mime
    assert prepared.width / prepared.height == pytest.approx(2, abs=0.05)


def gif_claiming(side):
    return gif()[:6] + struct.pack("<HH", side, side) + gif()[10:]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: b"", "not a picture or a video"),
        (lambda: b"#EXTM3U\nother.mp4", "not a picture or a video"),
        (lambda: jpeg(size=(640, 480))[:-500], "damaged"),
        (lambda: png()[:60], "damaged"),
        (lambda: gif_claiming(9000), "9000×9000.*65 megapixels"),
        (lambda: gif_claiming(60_000), "65 megapixels"),
        (lambda: gif()[:-2] + (b"\xff" + bytes(255)) * 131_100 + b"\0;", "32.1 MB.*32 MB"),
        (lambda: blank_webp(8000), "8000×8000.*20 megapixels"),
        (lambda: blank_png(1, 30_001), "30,000 a side"),
        (lambda: video(f"{H264} -an", "mov", size="32x32", seconds=610, fps=1), "610 seconds.*600"),
        (lambda: video(f"{H264} -movflags +faststart")[:-200], "damaged"),
        (lambda: mp4()[:32], "damaged"),
        (lambda: video("-vn"), "no picture"),
    ],
)
def test_refused(run, make, why):
    with pytest.raises(InvalidInput, match=why):
        run(make())


def test_missing_file(tmp_path):
    with pytest.raises(InvalidInput, match="can't open"):
        prepare(tmp_path / "gone.jpg", tmp_path)


@pytest.mark.parametrize(
    "make",
    [
        lambda: mp4(padding=1000),
        lambda: video(f"{H264} -an", size="1920x1080", fps=2),
        lambda: video(size="1080x1920", fps=2),
        lambda: video(fps=60),
    ],
)
def test_good_videos_pass_byte_for_byte_without_ffmpeg(run, monkeypatch, make):
    data = make()
    monkeypatch.setenv("PATH", "")
    prepared = run(data)
    assert (prepared.kind, prepared.mime, prepared.path.read_bytes()) == ("video", "video/mp4", data)
    assert prepared.seconds == pytest.approx(1, abs=0.2)


def rotated():
    upright, turned = (struct.pack(">5i", *row) for row in [(65536, 0, 0, 0, 65536), (0, 65536, 0, -65536, 0)])
    before, track_header, after = mp4().partition(b"tkhd")
    return before + track_header + after.replace(upright, turned, 1)


HDR = "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p10le -color_trc arib-std-b67 -color_primaries bt2020"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "size"),
    [
        (lambda: video(f"{HDR} -colorspace bt2020nc"), (160, 90)),
        (lambda: video(f"{H264} -metadata location=+48.85+002.35/", "mov"), (160, 90)),
        (lambda: video("-c:v libvpx -an -live 1", "webm"), (160, 90)),
        (lambda: video(f"{H264} -pix_fmt yuv444p"), (160, 90)),
        (lambda: video(f"{H264} -ac 6"), (160, 90)),
        (lambda: video(f"{H264} -vf setsar=3/2"), (240, 90)),
        (lambda: video(H264, "mov", fps=120), (160, 90)),
        (lambda: video(H264, "mov", size="3840x2160", fps=1), (1920, 1080)),
        (rotated, (90, 160)),
    ],
)
def test_other_videos_are_converted(run, monkeypatch, make, size):
    data = make()
    prepared = run(data)
    result = read_mp4(prepared.path)
    assert (prepared.width, prepared.height) == size
    assert result.standard
    assert result.fps <= 60
    assert not any(mark in prepared.path.read_bytes() for mark in (b"loci", b"\xa9xyz"))

    monkeypatch.setenv("PATH", "")
    with pytest.raises(InvalidInput, match="install ffmpeg"):
        run(data)


@pytest.mark.slow
@pytest.mark.parametrize(("is_subscriber", "size"), [(False, (1280, 720)), (True, (1920, 1080))])
def test_only_a_subscriber_posts_1080p(sb, ada, tmp_path, is_subscriber, size):
    ada.x.premium = is_subscriber
    ada.set_premium(is_subscriber)
    path = tmp_path / "clip.mp4"
    path.write_bytes(video(f"{H264} -an", size="1920x1080", fps=2))
    ada.schedule("A clip", options=("--media", path))
    ada.cycle()
    path.write_bytes(ada.posts[0].media[0].data)
    assert read_mp4(path)[:2] == size


def test_a_heavy_video_is_converted(run, monkeypatch):
    monkeypatch.setattr(videos, "MAX_VIDEO_BYTES", 100_000)
    assert run(mp4(padding=100_000)).size < 100_000


def test_a_slow_conversion_is_stopped(run, monkeypatch):
    monkeypatch.setattr(ffmpeg, "CONVERT_TIMEOUT", 0.001)
    with pytest.raises(InvalidInput, match="too long"):
        run(rotated())


def test_corrupt_boxes_never_crash_the_reader(tmp_path):
    chance, path = random.Random(0), tmp_path / "video"
    for _ in range(300):
        data = bytearray(mp4())
        for position in chance.sample(range(data.index(b"moov") - 4, len(data)), 20):
            data[position] = chance.choice([0, 1, 255])
        path.write_bytes(data)
        try:
            read_mp4(path)
        except InvalidInput as error:
            assert "damaged" in str(error)
