"""`watchdog runbook`: what it says, what it keeps from a client, and the file that it writes."""

import re
import stat
from base64 import b64decode
from html import unescape

import pytest

from tests.routes import RECORD, STAFF, VAPI, dial, twiml, with_hosted_fallback
from tests.world import PUBLIC
from watchdog.core.observation import Cause, Check
from watchdog.runbook.content import stored_runbook
from watchdog.runbook.view import Links, runbook_view

PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
BIN_TO_STAFF = f"<Response><Dial>{STAFF}</Dial></Response>"


@pytest.fixture
def world(world, monkeypatch):
    monkeypatch.chdir(world.folder)
    world.on("vapi").with_front_desk().line["fallback"] = {"ring": [STAFF]}
    world.config["agency"] = {"name": "Example Agency", "phone": "+12025550160"}
    return world


@pytest.fixture
def notes(world):
    (folder := world.folder / "runbooks/clinic").mkdir(parents=True)
    return folder


def saved(world, *options):
    result = world.cli("runbook", "clinic", "--out", "page.html", *options)
    assert result.code == 0, result.err
    return (world.folder / "page.html").read_text()


def words(page):
    page = re.sub("</?span[^>]*>", "", page)
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def served(world, links=None, **options):
    context = world.daemon.context
    with context.db.read() as tx:
        line = context.settings.lines["clinic"]
        return runbook_view(stored_runbook(tx, context.settings, line, world.clock.now(), **options), links)


def buttons(world):
    return re.findall(r'class="button[^"]*" href="([^"]*)"', served(world, Links("off", "done", "back")))


def values(world, direction="off"):
    """What there is to compare and to copy at Twilio."""
    ways = [
        each for each in world.report("runbook", "clinic")["switch"]["by_hand"] if each["place"] == "twilio"
    ]
    return [step["value"] for way in ways for step in way[direction] if step["value"]]


def test_the_clients_copy_says_whom_to_ring_and_what_to_do_without_the_watchdog(world):
    world.with_people(
        {"notify": ["engineer"]},
        {"after": "10m", "call": ["owner", "desk"]},
        owner={"phone": "+442079460000"},
    )
    world.line |= {
        "forwarding_off": ["Open <the portal>.", "Untick Forward."],
        "forwarding_on": "Tick Forward.",
    }
    with_hosted_fallback(world).start().wait("2m")

    text = words(page := saved(world))

    for saying in (
        "Ring (202) 555-0100 from a mobile",
        "ring Example Agency on (202) 555-0160",
        "At once Engineer (message) After 10 min Owner +44 20 7946 0000 (call) It stops",
        "Desk is told of callers",
        "Open <the portal>. Untick Forward.",
        "Tick Forward.",
        f"Webhook, POST: {VAPI}",
        BIN_TO_STAFF,
        "Staff phones ring (202) 555-0102 Voicemail",
        "does not update. On Tue 2 Mar 2027, 09:02 EST the line was working",
    ):
        assert saying in text
    assert world.url not in page
    assert not re.search(r"watchdog|checklist|finding|`", text, re.IGNORECASE)
    assert not re.search(r"<script|<form|<link| style=|src=\"(?!data:)", page)

    world.net.set_fault("twilio-api-down")
    assert "2. Untick Forward." in world.cli("bypass", "clinic", "--yes").err


def test_only_the_operator_sees_findings_and_nobody_a_secret(world):
    world.add_line("rival", "+13035550100")
    number = world.net.number(world.phone)
    number.voice_url = VAPI.replace("//", "//me:hunter2@") + "?key=hunter2"
    number.voice_fallback_url = world.net.add_bin(twiml(dial("+13035550100")))
    world.line["fallback"]["url"] = "https://example.com/fallback?key=hunter2"

    client = saved(world) + world.cli("runbook", "clinic", "--json").out
    operator = saved(world, "--operator") + world.cli("runbook", "clinic", "--operator", "--json").out

    for private in ("3035550100", "fallback-loop", "Launch checklist"):
        assert (private in client, private in operator) == (False, True)
    for secret in ("hunter2", world.net.api_key, world.net.auth_token, world.net.inbox_url("desk")):
        assert secret not in client + operator
    assert "Copy its whole address first" in client


@pytest.mark.parametrize("is_in_force", [True, False])
@pytest.mark.parametrize(("verbs", "is_fit"), [((dial(STAFF), RECORD), True), ((dial(PUBLIC),), False)])
def test_a_fallback_is_given_to_copy_only_if_it_is_fit(world, verbs, is_fit, is_in_force):
    address = world.net.add_bin(twiml(*verbs))
    if is_in_force:
        world.net.number(world.phone).voice_fallback_url = address
    else:
        world.line["fallback"]["url"] = address
    assert values(world) == [VAPI, address if is_fit else BIN_TO_STAFF]


def test_a_shared_trunks_fallback_may_be_another_clients(world):
    trunk = world.net.add_trunk("sip:sip.vapi.ai", disaster_recovery_url=world.net.add_bin(twiml(RECORD)))
    for phone in (world.phone, world.add_line("rival", "+13035550100")):
        phone.trunk, world.net.number(phone).trunk_sid = True, trunk.sid
    assert (values(world), values(world, "back")) == ([trunk.sid, BIN_TO_STAFF], [trunk.sid])


def test_with_no_staff_number_a_line_at_twilio_still_gets_its_setting(world):
    world.line |= {"public_number": world.line["agent_number"], "fallback": {}}
    assert values(world) == [VAPI, "<Response><Dial>MOBILE</Dial></Response>"]
    item = world.report("check")[0]["items"][-1]
    assert (item["outcome"], "fallback.ring" in item["evidence"]) == ("fail", True)


def test_where_staff_ring_first_the_check_of_a_switch_goes_past_them(world):
    world.line["forwarding"] = "overflow"
    assert "leave it unanswered at the desk, and make sure that a person" in words(saved(world))


def test_a_line_outside_twilio_gets_no_guessed_code_and_no_number_that_loops(world):
    del world.line["telephony"]
    world.line["fallback"] = {"ring": [PUBLIC, STAFF]}
    text = words(saved(world))
    assert "turn off forwarding to (202) 555-0101, or to forward to (202) 555-0102" in text
    assert not re.search(r"Twilio|[*#]\d|one step", text)


def test_with_twilio_down_it_gives_the_stored_setting_and_says_how_old_that_is(world):
    world.proving_routes().without_probes().start()
    world.net.set_fault("twilio-api-down")
    world.wait("6m")  # so the daemon has failed to read it too

    result = world.cli("runbook", "clinic")

    text = words((world.folder / "clinic-runbook.html").read_text())
    assert (result.code, "as it was stored on Tue 2 Mar 2027, 09:00" in result.err) == (0, True)
    assert (VAPI in text, "settings are those of Tue 2 Mar 2027, 09:00 EST" in text) == (True, True)


def test_the_served_page_follows_the_line_and_offers_the_one_button_that_fits(world):
    with_hosted_fallback(world).start().wait("2m")
    asked = len(world.net.requests)
    assert ("✓ Working" in words(served(world)), buttons(world)) == (True, ["off", "done"])
    assert 'class="button' not in served(world)
    assert "transfer_to_staff" in served(world, for_operator=True)
    assert len(world.net.requests) == asked

    world.see("clinic", Check.PROBE, Cause.MUTE_AGENT)
    world.expect_page("DOWN")
    assert re.search("Not working .* picked up but said nothing", words(served(world)))

    world.cli("bypass", "clinic", "--yes")
    assert (buttons(world), f"it was Webhook, POST: {VAPI}" in words(served(world))) == (["back"], True)
    assert f"is not Webhook, POST: {world.url}/fallback" in words(served(world))
    assert re.search("→ Switched to staff .* picked up but said nothing", words(served(world)))
    world.see("clinic", Check.ROUTE, Cause.BYPASS_BROKEN)
    assert "✕ Not working" in words(served(world))
    world.pages_during("1s")


def test_a_switch_made_by_hand_can_be_undone_from_the_page(world):
    world.proving_routes().without_probes().start()
    assert ("Not confirmed" in served(world), buttons(world)) == (True, ["done"])
    world.net.number(world.phone).voice_url = world.net.add_bin(twiml(dial(STAFF), RECORD))
    world.cli("bypass", "clinic", "--manual")
    world.wait("6m")

    text = words(served(world))
    assert ("→ Switched to staff" in text, f"it was Webhook, POST: {VAPI}" in text) == (True, True)
    assert buttons(world) == ["back"]


def test_notes_are_markdown_or_text_however_they_were_saved(world, notes):
    (notes / "a.md").write_bytes(
        "\ufeff# Café\r\n\r\n| a |\r\n|--:|\r\n| **b** |\r\n\r\n![Portal](<my shot.png>)".encode()
    )
    (notes / "b.txt").write_text("*Résumé* <i>", encoding="utf-16")
    (notes / "c.TXT").write_text("Naïve", encoding="cp1252")
    for name in ("my shot.png", "forwarding-page.jpg", ".hidden.png"):
        (notes / name).write_bytes(PNG)

    page = saved(world)

    for html in (
        "<h3>Café</h3>",
        "<td><strong>b</strong></td>",
        "*Résumé* &lt;i&gt;",
        "Naïve",
        ">forwarding page<",
    ):
        assert html in page
    assert page.count('src="data:image/png;base64,') == 2


def test_notes_stay_text_and_reach_nothing_outside_their_folder(world, notes):
    (world.folder / "private.png").write_bytes(PNG)
    (notes / "link.md").symlink_to(world.config_file)
    (notes / "fake.png").write_text("Not a picture.")
    (notes / "huge.png").write_bytes(PNG + bytes(3 * 10**6))
    (notes / "long.txt").write_text("word " * 10_001)
    (notes / "sheet.pdf").write_text("")
    sources = [
        "../../private.png",
        world.folder / "private.png",
        "https://example.com/a.png",
        "no.png",
        "a%00",
    ]
    markup = (
        "<script>alert(1)</script>\n\n[a](javascript:alert(1)) [b](../other) [c](https://example.com)\n\n"
    )
    (notes / "notes.md").write_text(markup + " ".join(f"![<shot>]({each})" for each in sources))
    world.config["agency"]["logo"] = "missing.png"

    result = world.cli("runbook", "clinic", "--out", "page.html")

    page = (world.folder / "page.html").read_text()
    assert not any(each in page for each in ("<img", "<script", "<shot", "auth_token", "word word"))
    assert re.findall(r'href="(?!tel:)([^"]*)', page) == ["https://example.com"]
    assert (result.code, result.err.count("Left out"), "logo is left out" in result.err) == (0, 10, True)


def test_the_file_is_private_and_replaces_only_itself(world):
    file = world.folder / "clinic-runbook.html"
    assert [world.cli("runbook", "clinic").code for _ in range(2)] == [0, 0]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    file.write_text(edited := file.read_text().replace("Example Dental", "Our own words"))
    for options in ((), ("--out", world.config_file)):
        result = world.cli("runbook", "clinic", *options)
        assert (result.code, "was left alone" in result.err) == (2, True)
    assert (file.read_text(), "accounts" in world.config_file.read_text()) == (edited, True)
    for out in ("no/such/folder.html", "missing/"):
        assert "Could not write" in world.cli("runbook", "clinic", "--out", out).err
