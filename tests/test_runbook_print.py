"""The client's pages in a real browser: one sheet of paper, and no wider than a phone."""

import re
import shutil

import pytest

from tests.browser import PHONE, browser  # noqa: F401
from tests.routes import STAFF, dial, twiml
from tests.support import ROOT
from tests.test_runbook import PNG
from tests.world import PUBLIC

LONG = "The Greater Metropolitan Family, Cosmetic and Emergency Dental Partnership of North-West Washington"


@pytest.fixture
def opened(world, browser):  # noqa: F811
    world.with_front_desk().line["fallback"] = {"ring": [STAFF]}
    world.config["agency"] = {"name": "Example Agency", "phone": "+12025550160", "logo": "logo.png"}
    (world.folder / "logo.png").write_bytes(PNG)
    shutil.copytree(ROOT / "runbooks/clinic", world.folder / "runbooks/clinic")
    page, complaints = browser.new_page(viewport=PHONE), []
    page.on("console", lambda message: complaints.append(message.text))

    def opened(command, *options):
        file = world.folder / "page.html"
        assert world.cli(command, "clinic", "--out", file, *options).code == 0
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        return page

    yield opened
    page.close()
    assert complaints == []


def sheets(page):
    return [len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")]


def on_paper(page):
    """The text that is laid out for print, none of which may lie beside the sheet."""
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 970})  # A4's printable width, and Letter's height
    edges = page.locator(".rest *").evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
    assert max(edges) <= 703
    return page.inner_text("main")


def crowd(world, people, steps):
    names = {
        f"p{each}": {"name": f"Deputy practice manager {each}", "phone": "+442079460000"}
        for each in range(people)
    }
    world.with_people(
        *({"after": f"{at}m", "notify": [name], "call": [name]} for at, name in enumerate(names)), **names
    )
    step = "In the phone company's portal, open Settings, then Call handling, and change Forward all calls."
    world.line |= {"name": LONG, "forwarding_off": [step] * steps, "forwarding_on": [step] * steps}
    world.config["agency"]["name"] = LONG


@pytest.mark.parametrize(("people", "steps"), [(1, 0), (6, 2), (12, 4)])
def test_a_runbook_prints_on_one_sheet_with_the_examples_notes(world, opened, people, steps):
    crowd(world, people, steps)
    page = opened("runbook")
    assert (sheets(page), "booked them already." in on_paper(page)) == ([1, 1], True)


@pytest.mark.parametrize(("notes", "pages"), [(60, 1), (110, 2)])
def test_notes_shrink_the_print_and_then_go_overleaf_but_are_never_cut(world, opened, notes, pages):
    written = "".join(f"Ring the desk about matter {each}, unless it is closed.\n\n" for each in range(notes))
    (world.folder / "runbooks/clinic/z.md").write_text(written + "W" * 100)
    page = opened("runbook")
    assert [min(each, 2) for each in sheets(page)] == [pages] * 2
    text = on_paper(page)
    assert (text.count("unless it is closed."), "overleaf" in text) == (notes, pages > 1)


def test_findings_give_way_before_a_second_sheet_is_begun_and_say_so(world, opened):
    world.line["fallback"]["ring"] += [f"+130355501{each:02}" for each in range(9)]
    for number in world.line["fallback"]["ring"][1:]:
        world.net.add_number(number, voice_url=world.net.add_bin(twiml(dial(PUBLIC))))
    page = opened("runbook", "--operator")
    on_screen = page.locator(".operator .tag").count()
    assert sheets(page) == [1, 1]
    more = int(re.search(r"The on-screen copy has (\d+) more", text := on_paper(page))[1])
    assert (page.locator(".operator .tag:visible").count() + more, "booked them already." in text) == (
        on_screen,
        True,
    )


def test_a_line_with_a_button_and_staff_who_ring_first_keeps_to_one_sheet(world, opened):
    shutil.rmtree(world.folder / "runbooks")
    world.config["public_url"] = world.net.url
    world.line |= {"forwarding": "overflow", "wake": "open-hours", "fallback": {}}
    assert sheets(opened("runbook")) == [1, 1]


def test_the_steps_and_people_of_a_crowded_line_keep_to_the_first_sheet(world, opened):
    crowd(world, 25, 6)
    shutil.rmtree(world.folder / "runbooks")
    assert sheets(opened("runbook")) == [1, 1]


def test_a_quiet_months_report_prints_on_one_sheet(world, opened):
    world.line["name"] = LONG
    assert sheets(opened("report")) == [1, 1]
