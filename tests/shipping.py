"""Install the project as its users do, and run it from outside the checkout. Needs PyPI, and some minutes.

python -m tests.shipping [--only packages|image] [PYTHON...]
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ["python3.11", "python3.12", "python3.13"]
WATCHER = "watchdog"  # PyPI's file watcher, whose package has the same name as ours
NOBODY = 65534
PATIENCE_SECONDS = 900
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "WATCHDOG"))}
fetch = build_opener(ProxyHandler({})).open


class Venv:
    def __init__(self, python, folder):
        self.bin, self.outside = folder / "venv" / "bin", folder / "outside"
        self.outside.mkdir(parents=True)
        self.env = CLEAN | {"PATH": f"{self.bin}{os.pathsep}{CLEAN['PATH']}"}
        self.run(python, "-m", "venv", self.bin.parent)

    def run(self, *command, cwd=None, **options):
        done = subprocess.run(
            command, cwd=cwd or self.outside, env=self.env, capture_output=True, text=True, **options
        )
        assert done.returncode == 0, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        return done.stdout

    @contextmanager
    def running(self, *command, **options):
        """Gives a function that returns what it has printed. It must then stop cleanly on SIGTERM."""
        with tempfile.NamedTemporaryFile("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, cwd=self.outside, env=self.env, **streams, **options)

            def printed():
                text = Path(log.name).read_text()
                assert process.poll() is None, f"{command} has exited:\n{text}"
                return text

            try:
                yield printed
                process.send_signal(signal.SIGTERM)
                assert process.wait(PATIENCE_SECONDS) == 0, Path(log.name).read_text()
            finally:
                process.kill()

    def fingerprint(self):
        """Of everything that `watchdog` can import under that name."""
        [package] = self.bin.parent.glob("lib/*/site-packages/watchdog")
        files = sorted(path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return tuple(
            (path.relative_to(package), hashlib.sha256(path.read_bytes()).digest()) for path in files
        )


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "It did not come up."
        time.sleep(0.5)


def build_wheel(venv):
    venv.run("pip", "wheel", "--no-deps", "--wheel-dir", venv.outside, ROOT)
    [wheel] = venv.outside.glob("*.whl")
    tracked = venv.run("git", "ls-files", "watchdog", cwd=ROOT).splitlines()
    missing = set(tracked) - set(zipfile.ZipFile(wheel).namelist())
    assert not missing, f"The wheel lacks {sorted(missing)}."
    return str(wheel)


def check_packages(python, folder):
    venv = Venv(python, folder)
    version, wheel, git = venv.run("python", "-V").strip(), build_wheel(venv), f"git+{ROOT.as_uri()}"
    orders = [[git], [wheel], [WATCHER, wheel], [wheel, WATCHER], [WATCHER, git], [git, WATCHER]]
    demos = {}
    for order in orders:
        venv.run("pip", "uninstall", "--yes", "voice-watchdog", WATCHER)
        for each in order:
            venv.run("pip", "install", each)
        venv.run("watchdog", "--version")
        if WATCHER in order:
            venv.run("python", "-c", "from watchdog.observers import Observer; Observer()")
        name = ", then ".join({git: "git", wheel: "wheel", WATCHER: "file watcher"}[each] for each in order)
        if same := demos.get(venv.fingerprint()):
            print(f"{version}, {name}: installs the same bytes as {same}")
            continue
        venv.run("watchdog", "demo")
        demos[venv.fingerprint()] = f'"{name}"'
        print(f"{version}, {name}: demo passed")

    extras = {"psycopg", "onnxruntime"} & set(re.findall(r"^[\w-]+", venv.run("pip", "freeze"), re.MULTILINE))
    assert not extras, f"A plain install brought {extras}."
    print(f"{version}, {name}: demo --keep served {check_kept_demo(venv)} pages")


def check_kept_demo(venv):
    """Follow every link that it prints and every link on those pages, which needs all the templates."""
    with venv.running("watchdog", "demo", "--keep") as printed:
        wait_for(lambda: "Ctrl-C" in printed())
        pages = {url: fetch(url).read().decode() for url in re.findall(r"http://\S+", printed())}
        linked = {urljoin(url, to) for url, html in pages.items() for to in re.findall('href="(.*?)"', html)}
        linked = {url.partition("#")[0] for url in linked if url.startswith("http://127.0.0.1:")} - set(pages)
        assert linked, "Its pages lead nowhere."
        for url in linked:
            try:
                fetch(url).read()
            except OSError as error:
                raise AssertionError(f"{url} failed:\n{printed()}") from error
    return len(pages) + len(linked)


def dockerfile():
    """Each instruction, with what follows it."""
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [tuple(line.split(maxsplit=1)) for line in lines if line and not line.startswith("#")]


def command_of(instruction, port):
    text = dict(dockerfile())[instruction]
    return json.loads(text[text.index("[") :].replace("8080", str(port)))


def check_image(python, folder):
    """The Dockerfile's commands and the cron line, in a venv, on a free port, and never as root."""
    venv, source = Venv(python, folder), folder / "src"
    source.mkdir()
    for instruction, rest in dockerfile():
        if instruction == "COPY":
            *names, target = rest.split()
            for name in names:
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / target)
        elif instruction == "RUN" and rest.startswith("pip"):
            venv.run("sh", "-c", rest, cwd=source)
    shutil.rmtree(source)

    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    if user:
        os.chown(venv.outside, NOBODY, NOBODY)
    venv.env["HOME"] = str(venv.outside)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def is_healthy():
        check = command_of("HEALTHCHECK", port)
        return subprocess.run(check, env=venv.env, capture_output=True, **user).returncode == 0

    with venv.running("watchdog", "sandbox", "--port", "0") as sandbox:
        wait_for(lambda: "Serving" in sandbox())
        (venv.outside / "watchdog.yaml").write_text(sandbox().partition("Serving")[0])
        [job] = re.findall(r"^(?:[\d*/]+ ){5}(.*)", (ROOT / "config/crontab").read_text(), re.MULTILINE)
        job = job.replace("/srv/watchdog", str(venv.outside))
        venv.run("sh", "-c", job.replace("/opt/voice-watchdog/.venv/bin", str(venv.bin)), **user)
        with venv.running(*command_of("ENTRYPOINT", port), *command_of("CMD", port), **user) as daemon:
            wait_for(lambda: "Watching" in daemon())
            assert is_healthy(), "The health check fails."
            # A published port arrives on another address than 127.0.0.1.
            assert fetch(f"http://127.0.0.2:{port}/healthz").status == 200
        assert not is_healthy(), "The health check passes with nothing running."
    owner = (venv.outside / "sandbox.db").stat().st_uid
    print(f"{venv.run('python', '-V').strip()}: the image's commands and the cron line passed as uid {owner}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "pythons",
        nargs="*",
        default=PYTHONS,
        help="the last runs the image's commands, so any user must be able to start it",
    )
    parser.add_argument("--only", choices=["packages", "image"])
    asked = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    if missing := [python for python in asked.pythons if not shutil.which(python)]:
        parser.error(f"{', '.join(missing)} cannot be found. Give the path of each Python to try.")
    checks = [(check_packages, python) for python in asked.pythons if asked.only != "image"]
    checks += [(check_image, asked.pythons[-1])] * (asked.only != "packages")
    for check, python in checks:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)  # for the image's user
            check(Path(shutil.which(python)).absolute(), Path(folder))


if __name__ == "__main__":
    main()
