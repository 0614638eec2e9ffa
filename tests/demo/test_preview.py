import os

import pytest
from django.core.management import CommandError

from tests.support.people import command
from tests.support.processes import Running


@pytest.fixture
def sb(running_sandbox):
    running_sandbox.reset()
    yield running_sandbox
    assert not running_sandbox.crashes


@pytest.fixture
def preview(sb, tmp_path):
    """Runs it beside a real install's settings, of which it must use no database, home, bot or X app."""

    def preview(*args, **settings):
        settings |= {**sb.environment(), "CONTENTBOT_HOME": tmp_path / "home"}
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        env = {name: value for name, value in os.environ.items() if name not in settings}
        env |= {"CONTENTBOT_ENV_FILE": "", "DATABASE_URL": f"sqlite:///{tmp_path}/real.db", "TMPDIR": str(tmp_path)}
        with Running("preview", *args, env=env, cwd=tmp_path) as running:
            return running.wait(), running.printed, running.log

    yield preview
    assert [path.name for path in tmp_path.iterdir()] == [".env"]
    assert not sb.calls("telegram") and not sb.calls("x")


def shared_model(sb):
    return {
        "SHARED_MODEL_URL": sb.openai.base_url,
        "SHARED_MODEL_NAME": sb.openai.model,
        "SHARED_MODEL_KEY": sb.openai.issue_key(),
    }


@pytest.mark.slow
def test_it_prints_every_source_unscored_and_names_those_that_fail(sb, preview):
    blog, releases = sb.web.feed("/blog.json", "Blog\x1b]0;owned\x07", "json"), sb.web.releases("ada/engine")
    links = [blog.add(f"Entry {number} \x1b[2J\x9b2J <b> & more").link for number in range(5)]
    links += [releases.add(f"v1.{number}").link for number in range(5)]
    quoted = sb.bluesky.post(sb.bluesky.add_user("other.test"), "Their words")
    root = sb.bluesky.post(sb.bluesky.add_user("sky.test"), "A thread", quote=quoted)
    sb.bluesky.post(root.author, "and its end", reply_to=root)
    toot = sb.mastodon.post(sb.mastodon.add_user("toot"), "The butler did it", warning="Spoilers")
    sources = [blog.url, "https://github.com/ada/engine", root.author.url, toot.author.address]

    status, printed, log = preview(*sources, f"{sb.web.url}/missing.xml", "@nasa")

    assert "12 posts worth a look" in printed and "unscored" in printed
    assert all(link in printed for link in [*links, root.url, toot.url])
    assert "A thread and its end" in printed and "Their words" in printed and "Spoilers" in printed
    assert all(line.isprintable() for line in printed.split("\n"))
    assert "missing.xml" in log and "@nasa" in log and "X charges" in log
    assert status == 1


@pytest.mark.slow
def test_it_scores_with_the_shared_model_and_counts_what_it_left_out(sb, preview):
    blog = sb.web.feed("/blog.xml")
    for title in ("Good [score 7]", "Dull [score 2]", "Best [score 9]"):
        blog.add(title)

    status, printed, log = preview(blog.url, "--interests", "lighthouses", **shared_model(sb))

    assert (status, log) == (0, "")
    assert printed.index("9/10") < printed.index("7/10") and "Dull" not in printed
    assert "1 more scored below the threshold of 6" in printed
    assert "lighthouses" in str(sb.calls("openai")[-1].json)


@pytest.mark.slow
def test_what_a_failing_model_left_is_shown_unscored(sb, preview):
    blog = sb.web.feed("/blog.xml")
    entry = blog.add("News")
    sb.fail("openai", "", "error", times=None)

    status, printed, log = preview(blog.url, **shared_model(sb))

    assert entry.link in printed and "unscored" in printed
    assert status == 1 and "The shared model" in log


def test_it_refuses_a_home_that_is_not_its_own(sb):
    with pytest.raises(CommandError, match="a home of its own"):
        command("preview", sb.web.feed("/blog.xml").url)
