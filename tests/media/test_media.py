import io
import tracemalloc
from unittest import mock

import pytest
from django.core.management import CommandError
from PIL import ExifTags, Image

from publishing.media import ffmpeg, turns
from publishing.media.uploading import upload_media
from tenants.clients.x.uploads import CHUNK_BYTES
from tenants.context import open_context
from tests.media.costly_files import blank_gif
from tests.support import media_samples
from tests.support.media_samples import gif, jpeg, mp4, png
from tests.support.people import do, run_bot

UPLOAD = "POST /2/media/upload"


@pytest.fixture
def files(tmp_path):
    def files(*contents):
        paths = [tmp_path / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return [argument for path in paths for argument in ("--media", path)]

    return files


@pytest.mark.slow
def test_pictures_go_out_with_their_alt_text_and_without_their_location(ada, files):
    ada.schedule("Look", "More", options=[*files(jpeg(gps=True), png()), "--alt", "A teal square"])

    run_bot()

    first, second = ada.posts
    assert [media.alt_text for media in first.media] == ["A teal square", None] and second.media == []
    assert not Image.open(io.BytesIO(first.media[0].data)).getexif().get_ifd(ExifTags.IFD.GPSInfo)


def test_a_video_goes_byte_for_byte_in_chunks_and_is_posted_once_processed(sb, ada, files):
    sb.x.media_processing_polls = 3
    video = mp4(padding=2 * CHUNK_BYTES)
    ada.schedule("Watch", options=files(video))

    run_bot()

    assert ada.posts[0].media[0].data == video
    assert len(sb.calls("x", "/append")) == 3


@pytest.mark.slow
def test_a_video_is_uploaded_in_constant_memory(sb, ada, files, monkeypatch):
    draft = ada.schedule("Watch", options=files(mp4(padding=24 * CHUNK_BYTES)))
    # The sandbox shares this process, and keeps all that it is sent.
    monkeypatch.setattr("tenants.clients.x.uploads.Uploads._post", lambda *_, **__: {"data": {"id": "1"}})

    with open_context(ada.id) as context:
        tracemalloc.start()
        upload_media(context, draft.deliveries.get(), on_progress=lambda: None)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()

    assert CHUNK_BYTES < peak < 6 * CHUNK_BYTES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (lambda: [jpeg()] * 5, "5 pictures; a post can have 4"),
        (lambda: [gif(), jpeg()], "only media"),
        (lambda: [b"plain text"], "file0"),
        (lambda: [mp4(seconds=141)], "141.*140"),
        (lambda: [mp4(seconds=0.2)], "0.2 seconds.*0.5"),
        (lambda: [media_samples.video(size="400x100")], "400×100.*3:1"),
        (lambda: [gif()[:-2] + (b"\xff" + bytes(255)) * 61_500 + b"\0;"], "15.1 MB.*15 MB"),
        (lambda: [blank_gif(1281, 8, 2)], "1281×8.*1280×1080"),
        (lambda: [blank_gif(8, 8, 351)], "351 frames.*350"),
        (lambda: [blank_gif(1280, 1080, 218)], "218 frames.*217"),
    ],
)
def test_what_cannot_be_posted_is_refused_and_leaves_no_file(ada, files, settings, contents, cause):
    with pytest.raises(CommandError, match=cause):
        ada.schedule("Look", options=files(*contents()))

    assert not ada.drafts and not list(settings.MEDIA_ROOT.rglob("*.*"))


def test_media_is_uploaded_shortly_before_the_due_time(sb, ada, files, clock):
    ada.schedule("Look", at="in 3 days", options=files(gif()))
    clock.advance(days=2)
    run_bot()
    assert not sb.calls("x", UPLOAD)
    clock.advance(hours=23, minutes=50)
    run_bot()
    uploads = len(sb.calls("x", UPLOAD))

    clock.advance(minutes=11)
    run_bot()

    assert ada.posts[0].media and len(sb.calls("x", UPLOAD)) == uploads > 0


@pytest.mark.slow
def test_an_upload_that_has_expired_is_made_again(sb, ada, files, clock):
    sb.x.media_ttl = 3600
    ada.schedule("Look", at="in 10m", options=files(jpeg()))
    run_bot()

    clock.advance(minutes=90)
    run_bot()

    assert ada.posts[0].media and len(sb.calls("x", UPLOAD)) == 2


def test_nothing_is_posted_without_its_media(sb, ada, files):
    sb.x.media_fails = True
    ada.schedule("Watch", options=files(mp4()))

    run_bot()

    assert ada.posted == [] and "could not process" in ada.last.text


@pytest.mark.slow
def test_a_storage_outage_only_delays_the_draft(ada, files, wait):
    ada.schedule("Look", options=files(jpeg()))
    with mock.patch("django.core.files.storage.FileSystemStorage.open", side_effect=RuntimeError):
        wait(minutes=6)
    assert "storage could not be read" in ada.last.text

    wait(seconds=5)

    assert ada.posts[0].media


def test_a_file_missing_from_storage_holds_the_draft(ada, files, settings):
    ada.schedule("Look", options=files(jpeg()))
    next(settings.MEDIA_ROOT.rglob("*.*")).unlink()

    run_bot()

    assert ada.posted == [] and "missing from storage" in ada.last.text


@pytest.mark.slow
def test_a_photo_does_not_wait_for_another_users_video(ada, bob, monkeypatch):
    run, attached_meanwhile = ffmpeg._run, []

    def run_while_bob_sends_a_photo(program, *arguments):
        if program == "ffmpeg":
            assert not turns.VIDEOS.acquire(blocking=False) and turns.PICTURES.acquire(blocking=False)
            turns.PICTURES.release()
            do(bob, jpeg())
            attached_meanwhile.append(bob.drafts.get().parts.get().media.count())
        return run(program, *arguments)

    monkeypatch.setattr(ffmpeg, "_run", run_while_bob_sends_a_photo)
    ada.chat.send_video(media_samples.video(suffix="mkv"))
    run_bot()

    assert attached_meanwhile == [1] and ada.told("was converted")
