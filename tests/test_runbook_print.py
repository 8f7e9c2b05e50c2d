"""The client's pages in a real browser: one sheet of paper, and no wider than a phone."""

import re
import shutil

import pytest

from tests.browser import PHONE, browser  # noqa: F401
from tests.routes import STAFF
from tests.support import ROOT
from tests.test_runbook import PNG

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


def shows_all_its_notes(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 970})  # A4's printable width, and Letter's height
    end, room = page.get_by_text("End of notes.").bounding_box(), page.locator(".rest").bounding_box()
    return end["x"] < room["x"] + room["width"]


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
    assert (sheets(page), shows_all_its_notes(page)) == ([1, 1], True)


def test_notes_and_findings_give_way_before_a_second_sheet_is_begun(world, opened):
    crowd(world, 25, 6)
    (world.folder / "runbooks/clinic/more.md").write_text(f"{'W' * 300}\n\n" + "Ring the desk.\n\n" * 400)
    page = opened("runbook", "--operator")
    assert page.get_by_text("Ring the desk.").last.is_visible()
    assert (sheets(page), shows_all_its_notes(page)) == ([1, 1], False)


def test_a_quiet_months_report_prints_on_one_sheet(world, opened):
    world.line["name"] = LONG
    assert sheets(opened("report")) == [1, 1]
