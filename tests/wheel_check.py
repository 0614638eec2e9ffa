"""`python -m tests.wheel_check`: the package works outside the checkout, from a wheel and from a git URL.

The wheel is built from the working tree; the git URL gives the last commit.
"""

import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import httpx

from tests.postgres import free_port
from tests.support.installs import fresh_env

ROOT = Path(__file__).parents[1]
PACKAGES = ("contentbot", "publishing", "tenants", "twitter")
START_SECONDS = 90


def pip(python, *args):
    subprocess.run([python, "-m", "pip", "--quiet", "--disable-pip-version-check", *args], check=True)


def build_wheel(folder):
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES], cwd=ROOT, text=True).splitlines()
    left_out = set(tracked) - set(ZipFile(wheel).namelist())
    assert not left_out, f"The wheel lacks {sorted(left_out)}"
    return wheel


def check_demo(program, home):
    printed = subprocess.check_output([program, "demo"], env=fresh_env(home), cwd=home, text=True, timeout=120)
    assert "worth a look" in printed and "Published" in printed, printed


def check_serve(program, home):
    port = free_port()
    server = subprocess.Popen([program, "serve", "--port", str(port)], env=fresh_env(home), cwd=home)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", follow_redirects=True, trust_env=False) as browser:
            await_health(browser, server)
            login = {"DJANGO_SUPERUSER_PASSWORD": "only for this check", "DJANGO_SUPERUSER_EMAIL": "me@example.com"}
            create = [program, "createsuperuser", "--noinput", "--username", "me"]
            subprocess.run(create, env=fresh_env(home, **login), cwd=home, check=True)
            check_admin(browser, username="me", password=login["DJANGO_SUPERUSER_PASSWORD"])
            check_app(browser, program, home)
    finally:
        server.terminate()
        server.wait()
    assert server.returncode == 0


def await_health(browser, server):
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return browser.get("/healthz").raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.2)
    raise AssertionError("`serve` did not become healthy.")


def check_admin(browser, **login):
    token = browser.get("/admin/").cookies["csrftoken"]
    page = browser.post("/admin/login/?next=/admin/", data={**login, "csrfmiddlewaretoken": token}).raise_for_status()
    static_files = re.findall(r'"(/static/[^"]+)"', page.text)
    assert page.url.path == "/admin/" and any(not path.startswith("/static/admin/") for path in static_files)
    for path in static_files:
        browser.get(path).raise_for_status()


def check_app(browser, program, home):
    run = partial(subprocess.check_output, env=fresh_env(home), cwd=home, text=True)
    run([program, "add_team", "-1", "--member", "1:owner"])
    link = run([program, "login_link", "1"]).strip()
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(link).text)[1]
    page = browser.post(link, data={"csrfmiddlewaretoken": token}).raise_for_status()
    static_files = set(re.findall(r'"(/static/[^"#]+)', page.text))
    assert page.url.path == "/app/" and len(static_files) >= 4
    for path in static_files:
        browser.get(path).raise_for_status()


def main():
    with tempfile.TemporaryDirectory(prefix="contentbot-wheel-") as name:
        folder = Path(name)
        python, program = folder / "venv/bin/python", folder / "venv/bin/contentbot"
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        for source in (build_wheel(folder), f"git+{ROOT.as_uri()}"):
            # A constraint pins without installing, so a dependency that the package does not declare is missed.
            pip(python, "install", "--no-compile", "--constraint", ROOT / "requirements.txt", source)
            home = Path(tempfile.mkdtemp(dir=folder))
            check_demo(program, home)
            check_serve(program, home)
            pip(python, "uninstall", "--yes", "contentbot")
            print(f"`demo` and `serve` work when installed from {source}", flush=True)


if __name__ == "__main__":
    main()
