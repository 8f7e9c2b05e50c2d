"""What the deployment files assume of the product. tests/shipping.py runs them against real installs."""

import re
import subprocess
import sys
from fnmatch import fnmatch

from tests.shipping import command_of
from tests.support import ROOT
from tests.world import get
from watchdog.daemon.daemon import Daemon


def test_the_image_is_unhealthy_only_when_a_restart_could_help(world, monkeypatch):
    world.without_probes().start()
    _, *arguments = command_of("HEALTHCHECK", world.url.rpartition(":")[2])

    def is_healthy():
        return subprocess.run([sys.executable, *arguments]).returncode == 0

    world.refuse("/", 401)
    world.pages_during("25m")
    assert (get(f"{world.url}/healthz").status_code, is_healthy()) == (503, True)

    monkeypatch.setattr(Daemon, "is_dispatching", False)
    assert not is_healthy()


def test_the_documented_proxy_passes_every_route_but_its_own_health(world, monkeypatch):
    from watchdog.web import server

    made, application = [], server.application
    monkeypatch.setattr(server, "application", lambda *parts: made.append(application(*parts)) or made[0])
    world.without_probes().start()
    passed = re.search(r"@public path (.*)", (ROOT / "docs/deployment.md").read_text())[1].split()

    held_back = {
        path for path in made[0].openapi()["paths"] if not any(fnmatch(path, each) for each in passed)
    }
    assert held_back == {"/healthz", "/metrics"}
