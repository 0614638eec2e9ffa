"""A file or a text is judged by the accounts that it is for, and by no other network."""

import random

import pytest
from PIL import Image

from publishing.media.mp4 import read_mp4
from publishing.models import Media
from tests.media.costly_files import blank_gif
from tests.support.media_samples import H264, encoded, mp4, video
from tests.support.people import labels
from tests.support.writers import Writer


@pytest.fixture
def cy(sb, bob):
    cy = Writer.joined(sb, 3003, "cy")
    cy.account = sb.mastodon.add_user("cy")
    return cy


def heavy_picture():
    return encoded(Image.frombytes("RGB", (1400, 1400), random.Random(0).randbytes(3 * 1400**2)), "PNG")


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        heavy_picture,
        lambda: blank_gif(1500, 8, 400),
        lambda: mp4(seconds=0.2),
        lambda: video(size="400x100"),
        lambda: video(f"{H264} -an", size="2560x1440", fps=1),
        lambda: video(fps=120),
    ],
)
def test_mastodon_gets_what_x_would_refuse_as_it_is_and_without_ffmpeg(cy, monkeypatch, make):
    data = make()
    monkeypatch.setenv("PATH", "")
    cy.connect()

    cy.queue("Look", files={0: (data, "")})
    cy.cycle()

    assert [each.size for each in cy.toots[0].media] == [len(data)]


@pytest.mark.slow
def test_x_gets_a_heavy_picture_shrunk_and_a_fast_video_slowed(sb, ada, tmp_path):
    for number, data in enumerate([heavy_picture(), video(fps=120)]):
        (path := tmp_path / "file").write_bytes(data)
        ada.schedule(f"Look {number}", options=("--media", path))
    ada.cycle()

    picture, clip = (post.media[0].data for post in ada.posts)
    path.write_bytes(clip)
    assert len(picture) <= 5 * 2**20 < max(Media.objects.for_chat(ada.id).values_list("size", flat=True))
    assert read_mp4(path).fps <= 60


def test_a_draft_with_no_account_has_no_networks_limit(cy):
    card = cy.say("word " * 79 + "words")

    assert "Length: 400" in card.text and "limit" not in card.text and "Open in X · free" in labels(card)
