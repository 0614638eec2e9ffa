"""Media in a bucket, on an S3 server that runs on loopback."""

import json
import uuid

import httpx
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from publishing.models import Media
from tests.support.installs import picture, read_settings
from tests.support.people import command

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3_url():
    # Here, because importing it takes a second that other tests need not wait.
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def bucket(sb, s3_url, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    keys = {"S3_ACCESS_KEY": "dummy", "S3_SECRET_KEY": "dummy", "S3_REGION": "us-east-1"}
    settings.STORAGES = read_settings(tmp_path, S3_BUCKET=uuid.uuid4().hex, S3_ENDPOINT_URL=s3_url, **keys).STORAGES
    default_storage.bucket.create()
    return default_storage.bucket


def test_a_picture_is_private_in_the_bucket_survives_a_restore_and_is_published(bucket, s3_url, ada, bob, tmp_path):
    ada.schedule("From the bucket", options=picture(tmp_path))
    (stored,) = bucket.objects.all()
    content = stored.get()["Body"].read()
    assert httpx.get(f"{s3_url}/{bucket.name}/{stored.key}").status_code == 403
    assert not (tmp_path / "media").exists()

    command("backup", tmp_path / "backup.zip")
    stored.delete()
    assert ada.cycle()["publish_drafts"]["error"].startswith("One of its files is missing")
    command("restore", tmp_path / "backup.zip", "--replace")
    ada.cycle()
    ada.press("Publish now")

    assert (ada.posted, bob.posted) == (["From the bucket"], [])
    assert [media.data for media in ada.posts[0].media] == [content]
    Media.objects.for_chat(ada.id).delete()
    assert not list(bucket.objects.all())


def test_doctor_finds_a_bucket_that_is_public_or_missing(bucket):
    with pytest.raises(CommandError, match="Failed: Worker"):
        command("doctor")

    everyone = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    bucket.Policy().put(Policy=json.dumps({"Statement": [everyone | {"Resource": f"arn:aws:s3:::{bucket.name}/*"}]}))
    with pytest.raises(CommandError, match="Failed: Media"):
        command("doctor")

    bucket.delete()
    with pytest.raises(CommandError, match="Failed: Media"):
        command("doctor")
