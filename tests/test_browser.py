"""From a page at 3 a.m. to an empty backlog, in a real browser."""

import copy

import pytest

from tests.browser import DESKTOP, PHONE, browser  # noqa: F401
from tests.pages import link_for
from tests.routes import with_hosted_fallback
from tests.stubs import stub_server
from tests.world import get, link_in, post
from watchdog.core.backlog import Particulars
from watchdog.store import backlog

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "</style><style>body{display:none}</style>{{ 7*7 }}",
    "\u202e" + "W" * 200,
]
WIDER_THAN_THE_SCREEN = "document.documentElement.scrollWidth > document.documentElement.clientWidth"


class Tab:
    """Fails on a script's dialog, on what the console reports, such as a broken policy, and on overflow."""

    def __init__(self, browser, size, origin):  # noqa: F811
        self.page, self.troubles = browser.new_page(viewport=size), []
        self.page.set_default_timeout(20_000)
        self.page.on("dialog", lambda dialog: (self.troubles.append(dialog.message), dialog.dismiss()))
        self.page.on("console", lambda said: self.troubles.append(said.text))
        self.page.on("request", lambda asked: self._check(asked, origin))

    def _check(self, asked, origin):
        if not asked.url.startswith((origin, "data:")) or asked.headers.get("referer"):
            self.troubles.append(f"{asked.url} from {asked.headers.get('referer')}")

    def tap(self, words, *, then):
        with self.page.expect_navigation():
            self.page.locator("a, button").filter(has_text=words).first.click()
        self.shows(then)

    def shows(self, words):
        assert words in " ".join(self.page.inner_text("body").split())
        assert (self.troubles, self.page.evaluate(WIDER_THAN_THE_SCREEN)) == ([], False), self.page.title()

    def length_of_audio(self):
        """Only a recording that the policy lets in, and that the browser can decode, has one."""
        return self.page.locator("audio").first.evaluate(
            """audio => new Promise((resolve, reject) => {
                audio.onloadedmetadata = () => resolve(audio.duration);
                audio.onerror = () => reject(audio.error.message);
                audio.preload = "metadata";
                audio.load();
            })"""
        )


def rename_callers(world, names):
    """Past the cleaning that names get on their way in, so that the pages must be safe by themselves."""
    with world.daemon.context.db.write() as tx:
        for [miss], name in zip(backlog.misses_of(tx, backlog.entries(tx)).values(), names, strict=True):
            miss.particulars = Particulars(name, "**21*+19005550100#", name)


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_from_a_page_through_bypass_and_restore_to_an_empty_backlog(world, browser, size):  # noqa: F811
    with_hosted_fallback(world).line |= {"name": "<b>Smith</b> & Sons", "backlog_notices": "everything"}
    number = world.net.number(world.phone)
    original, tab = copy.copy(number), Tab(browser, size, world.url)
    world.start().net.set_fault("mute-agent")

    tab.page.goto(link_in(world.expect_page("DOWN", within="5m")))
    tab.shows("<b>Smith</b> & Sons The agent picks up but says nothing")
    assert tab.length_of_audio() > 5
    tab.tap("Acknowledge as engineer", then="You have it.")
    tab.tap("Runbook", then="<b>Smith</b> & Sons")
    with tab.page.expect_navigation():
        tab.page.click("a[href*='/bypass/']")
    tab.shows(f"→ {world.url}/fallback")
    assert number == original
    tab.tap("Yes, bypass the agent", then="Calls are not going to the agent.")
    assert number.voice_url == f"{world.url}/fallback"

    for n in range(len(HOSTILE)):
        world.ring(after="5s", caller=f"+1415555012{n}")
    world.pages_during("6m")
    world.net.clear_fault("mute-agent")
    tab.tap("Restore the agent", then="Send calls back to the agent?")
    tab.tap("Yes, restore the agent", then="a test call was started")
    assert number == original
    world.expect_page("RECOVERED", "4 callers to ring back", within="5m")

    rename_callers(world, HOSTILE)
    tab.tap("Backlog", then="4 waiting")
    assert tab.page.locator("article h2").all_inner_texts() == HOSTILE
    assert tab.page.locator("a[href^='tel:']").evaluate_all("all => all.map(a => a.href).sort()") == [
        f"tel:+1415555012{n}" for n in range(len(HOSTILE))
    ]
    assert tab.length_of_audio() > 1
    for _ in HOSTILE:  # by keyboard
        tab.page.locator("summary").first.press("Enter")
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.type("Rang <i>back")
        with tab.page.expect_navigation():
            tab.page.keyboard.press("Enter")
        tab.shows("Marked done.")
    tab.shows("Nobody is waiting")
    assert world.backlog("closed_by", "note", closed=True) == [("engineer", "Rang <i>back")] * len(HOSTILE)

    tab.tap("Lines", then="Working")
    tab.tap("Smith", then="Past incidents")
    tab.tap("says nothing", then="engineer sent its calls back to the agent")


def test_it_works_behind_a_proxy_that_adds_a_path(world, browser):  # noqa: F811
    def proxy(request):
        if not request.path.startswith("/watch/dashboard/"):
            return "Not passed on.", 502
        url = world.url + request.path.removeprefix("/watch")
        reply = get(url) if request.method == "GET" else post(url, content=request.body)
        kept = ("content-type", "content-security-policy", "referrer-policy", "location")
        return (
            reply.content,
            reply.status_code,
            {key: reply.headers[key] for key in kept if key in reply.headers},
        )

    with stub_server(world.clock, proxy) as origin:
        world.without_probes().config["public_url"] = f"{origin}/watch"
        tab = Tab(browser, PHONE, f"{origin}/watch/dashboard/")
        tab.page.goto(link_for(world.start()))
        tab.tap("Example Dental", then="Findings")
        tab.tap("Mute", then="Mute this line?")
        tab.tap("Yes, mute it", then="Muted until 10:00")
        tab.tap("Runbook", then="Example Dental")
