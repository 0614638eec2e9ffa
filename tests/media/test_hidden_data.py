"""Nothing is published in a file but what is needed to show it."""

import io
import random
import struct
import subprocess

import pytest
from django.core.files.base import ContentFile
from PIL import ExifTags, Image, ImageCms, ImageSequence, PngImagePlugin

from publishing.media.bare_pictures import bare_picture
from publishing.media.preparing import prepare
from publishing.models import Media
from tests.support.media_samples import H264, encoded, gif, jpeg, mp4, video
from tests.support.people import run_bot

SECRET = b"12 Rue Cachee"
PICTURE = Image.frombytes("RGB", (64, 48), random.Random(0).randbytes(64 * 48 * 3))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def tagged(format_name, **options):
    tags = Image.Exif()
    tags[ExifTags.Base.ImageDescription] = SECRET.decode()
    return encoded(PICTURE, format_name, exif=tags.tobytes(), xmp=SECRET, icc_profile=PROFILE, **options)


def with_iptc(**options):
    data, iptc = (
        tagged("JPEG", comment=SECRET, **options),
        b"Photoshop 3.0\08BIM\4\4\0\0\0\0\0\x12\x1c\2\x5c\0\r" + SECRET,
    )
    return data[:2] + struct.pack(">HH", 0xFFED, len(iptc) + 2) + iptc + data[2:]


def with_text():
    text = PngImagePlugin.PngInfo()
    text.add_text("Address", SECRET)
    text.add_itxt("Where", SECRET.decode())
    text.add(b"prVt", SECRET, after_idat=True)
    return tagged("PNG", pnginfo=text)


PICTURES = {
    "jpeg": with_iptc,
    "progressive": lambda: with_iptc(progressive=True, restart_marker_blocks=2),
    "two pictures": lambda: tagged("MPO", save_all=True, append_images=[PICTURE]),
    "png": with_text,
    "webp": lambda: tagged("WEBP"),
    "gif": lambda: gif()[:-1] + b"!\xfe\r" + SECRET + b"\0!\xff\x0bXMP DataXMP\r" + SECRET + b"\0;",
}


def frames(data):
    return [frame.convert("RGBA").tobytes() for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]


def prepared(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    return prepare(tmp_path / "file", tmp_path).path.read_bytes()


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_keeps_its_pixels_and_colours_and_nothing_else(tmp_path, name):
    data = PICTURES[name]()
    bare = prepared(tmp_path, data + SECRET)
    assert SECRET in data and SECRET not in bare and bare_picture(bare) == bare
    assert frames(bare) == frames(data)[: 2 if name == "gif" else 1]
    assert name == "gif" or Image.open(io.BytesIO(bare)).info["icc_profile"] == PROFILE


@pytest.mark.parametrize("format_name", ["HEIF", "AVIF", "TIFF"])
def test_so_does_one_that_is_converted(tmp_path, format_name):
    assert SECRET in tagged(format_name) and SECRET not in prepared(tmp_path, tagged(format_name))


def test_a_corrupt_picture_never_crashes_the_copying():
    chance = random.Random(0)
    for make in PICTURES.values():
        whole = make()
        for _ in range(100):
            data = bytearray(whole[: chance.randrange(13, len(whole))])
            for position in chance.choices(range(12, min(len(data), 200)), k=5):
                data[position] = chance.choice([0, 1, 255])
            assert len(bare_picture(bytes(data))) <= len(data) + 20


def tagged_video(tmp_path, *options):
    """With tags, a date, a timed track, a message in its frames, a camera's own box and a trailer."""
    (tmp_path / "plain.mp4").write_bytes(video(f"{H264} -vf noise=alls=40:allf=t"))
    (tmp_path / "track.srt").write_bytes(b"1\n00:00:00,000 --> 00:00:01,000\n" + SECRET)
    secret = SECRET.decode()
    arguments = ["-i", "plain.mp4", "-i", "track.srt", "-c", "copy", "-c:s", "mov_text", *options]
    arguments += ["-metadata", "location=+48.85+002.35/", "-metadata", f"comment={secret}"]
    arguments += ["-metadata", "creation_time=2026-05-04T10:00:00Z", "-metadata:s:v", f"handler_name={secret}"]
    arguments += ["-bsf:v", f"h264_metadata=sei_user_data=17ee8c60-f84d-11d9-8cd6-0800200c9a66+{secret}"]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *arguments, "tagged.mp4"], cwd=tmp_path, check=True)
    return (tmp_path / "tagged.mp4").read_bytes() + struct.pack(">I4s", 8 + 2 * len(SECRET), b"uuid") + SECRET * 3


def played(tmp_path, data):
    """A checksum of each decoded frame of picture and sound, and any complaint."""
    (tmp_path / "played.mp4").write_bytes(data)
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", tmp_path / "played.mp4", "-sn", "-f", "framemd5", "-"]
    return subprocess.check_output(command, stderr=subprocess.STDOUT)


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("-movflags", "+faststart+use_metadata_tags")])
def test_a_video_plays_the_same_and_says_nothing_else_with_no_ffmpeg(tmp_path, monkeypatch, options):
    data = tagged_video(tmp_path, *options)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        bare = prepared(tmp_path, data)
        assert prepared(tmp_path, bare) == bare
    date = data.partition(b"mvhd")[2][4:8]
    assert data.count(SECRET) >= 6 and not any(mark in bare for mark in (SECRET, b"loci", b"+48.85", b"tx3g", date))
    assert played(tmp_path, bare) == played(tmp_path, data)


def test_nor_does_one_that_is_converted(tmp_path):
    assert SECRET not in prepared(tmp_path, tagged_video(tmp_path, "-f", "mov"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["picture", "video"])
def test_a_file_that_an_earlier_release_stored_is_published_bare(ada, bob, tmp_path, kind):
    plain, stored = (jpeg(), with_iptc()) if kind == "picture" else (mp4(), tagged_video(tmp_path))
    (tmp_path / "file").write_bytes(plain)
    ada.schedule("Look", options=["--media", tmp_path / "file"])
    media = Media.objects.for_chat(ada.id).last()
    media.size = len(stored)
    media.file.save("old", ContentFile(stored))

    run_bot()

    assert ada.posts[0].media[0].data == prepared(tmp_path, stored) and SECRET not in ada.posts[0].media[0].data
