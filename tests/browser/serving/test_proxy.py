"""The manual's HTTPS recipe, word for word, through nginx on loopback."""

import contextlib
import re
import shlex
import socket
import subprocess

import pytest

from prviz.base.lessons import lessons
from tests.browser import driving
from tests.browser.serving.visiting import REPOSITORY, ended, move_a_slider, page_kernel, program

MANUAL = (REPOSITORY / "docs" / "serving.md").read_text(encoding="utf-8")
RECIPE = re.search(r"```nginx\n(.*?)```", MANUAL, re.S)[1]
COMMAND = re.search(r"^prviz (.*--public-url.*)", MANUAL, re.M)[1]
HOST = "lectures.example"
# All that nginx would keep in system folders goes into the test's own.
SURROUNDINGS = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    {}
}}"""


@contextlib.contextmanager
def behind_nginx(browser, folder, recipe, command):
    """Run the recipe and the command. Yield the server, and a page whose HOST is that nginx."""
    nginx, openssl = program("nginx"), program("openssl")
    inner, outer = driving.free_port(), driving.free_port()
    certificate = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -keyout key.pem -out cert.pem"
    )
    subprocess.run([openssl, *certificate.split()], cwd=folder, check=True, capture_output=True)
    recipe = recipe.replace("listen 443", f"listen 127.0.0.1:{outer}").replace(":8866", f":{inner}")
    recipe = recipe.replace(f"/etc/ssl/{HOST}", str(folder))
    (folder / "nginx.conf").write_text(SURROUNDINGS.format(recipe))
    options = shlex.split(command.replace("8866", str(inner)))
    names = f"--host-resolver-rules=MAP {HOST} 127.0.0.1:{outer}, MAP * ~NOTFOUND"
    with contextlib.ExitStack() as stack:
        proxy = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "errors.txt"])
        stack.enter_context(proxy)
        stack.callback(proxy.terminate)
        server = stack.enter_context(driving.Server("prviz", *options))
        socket.create_connection(("127.0.0.1", outer)).close()
        visitor = browser.browser_type.launch(
            executable_path=driving.CHROMIUM,
            args=["--no-proxy-server", names, "--ignore-certificate-errors"],
        )
        stack.callback(visitor.close)
        yield server, driving.new_page(visitor)


@pytest.mark.parametrize("prefix", ["/prviz/", pytest.param("/", marks=pytest.mark.full)])
def test_the_recipe(browser, tmp_path, prefix):
    recipe, command = RECIPE.replace("/prviz/", prefix), COMMAND.replace("/prviz/", prefix)
    with behind_nginx(browser, tmp_path, recipe, command) as (server, page):
        failures = []
        assert page.goto(f"https://{HOST}{prefix}").status == 403
        page.on("response", lambda reply: reply.status < 400 or failures.append(reply.url))
        page.goto(re.search(r"prviz is at (\S+)", server.log)[1])
        move_a_slider(page)
        assert (failures, page.errors) == ([], [])
        assert all(url.startswith(f"https://{HOST}{prefix}") for url in page.outside)
        assert all(
            cookie["secure"] for cookie in page.context.cookies() if "user" in cookie["name"]
        )

        kernel = page_kernel(page, server)
        link = page.locator(".pv-lessons a").first.evaluate("link => link.href")
        assert link == f"https://{HOST}{prefix}{next(iter(lessons())).name}"
        page.goto("about:blank")
        assert ended(kernel)
