"""Who may see and do what, by any URL."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

from sqlmodel import SQLModel

from tests.pages import link_for, visit
from tests.world import START, call_with, get, link_in, post, tool_run
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, failed
from watchdog.incidents.observe import observe
from watchdog.web.server import application

RIVAL = "+12025550140"
THEIRS = re.compile(r"rival|555.?0140|555.?0188", re.IGNORECASE)


def two_clients(world):
    """The engineer is on call for both lines, and each has a desk that owns its backlog."""
    world.taking_turns().with_front_desk()
    world.config["people"]["rival-desk"] = {"notify": world.net.inbox_url("rival-desk")}
    world.config["on_call"]["rivals"] = [{"notify": ["engineer", "rival-desk"]}]
    return world.add_line("rival", RIVAL, name="Rival Vets", backlog_owner="rival-desk", on_call="rivals")


def every_route(world):
    paths = application(world.daemon, None).openapi()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def dump(world):
    tables = SQLModel.metadata.tables.keys() - {"runs"}  # which the daemon's own pulse writes to
    return {table: world.sql(f"SELECT * FROM {table}") for table in tables}


def test_no_route_gives_one_client_anything_of_another(world, caplog):
    rival = two_clients(world.on("vapi"))
    world.start().net.set_fault("mute-agent")
    world.wait("4m")
    for key, phone, caller in (("clinic", world.phone, "+14155550177"), ("rival", rival, "+14155550188")):
        assert world.cli("bypass", key, "--yes").code == 0
        world.net.ring(phone, caller=caller)
    world.pages_during("8m")
    incidents = {each["line"]: each["id"] for each in world.report("incidents")}
    entries = {each["line"]: each for each in world.backlog()}
    notice = next(page for page in world.net.pages if page.to == "desk")
    paged = next(page for page in world.net.pages if "DOWN: Example" in page.title)
    links = {
        "person": link_for(world, "desk"),
        "page": link_in(paged),
        "notice": re.search(r"http://\S+/dashboard/\S+", notice.message)[0],
        "runbook": link_for(world, "--runbook", "clinic"),
    }
    may_open = {"notice": ("", "backlog", "voicemail", "done"), "runbook": ("", "runbook")}

    def ask(method, path, token, line, **form):
        entry = entries.get(line, {"id": 10**8, "calls": [{"call": 10**8}]})
        numbers = {"done": entry["id"], "voicemail": entry["calls"][0]["call"]}
        number = numbers.get(section(path), incidents.get(line, 10**8))
        url = world.url + re.sub(
            r"\{\w+\}",
            "1",
            path.replace("{token}", token).replace("{key}", line).replace("{number}", str(number)),
        )
        return get(url, params={"line": line, "q": line[1:]}) if method == "get" else post(url, data=form)

    def section(path):
        return path.partition("{token}")[2].strip("/").partition("/")[0]

    routes = every_route(world)
    doors = [(method, path) for method, path in routes if path.startswith(("/dashboard/", "/page/"))]
    assert len(doors) > 30
    csrfs = {
        kind: re.search(r'name="csrf" value="(.*?)"', visit(f"{link}/backlog").html)
        for kind, link in links.items()
    }
    before = dump(world)
    for kind, link in links.items():
        token, csrf = link.rpartition("/")[2], csrfs[kind][1] if csrfs[kind] else ""
        for method, path in doors:
            if not path.startswith(urlsplit(link).path.removesuffix(token)):
                continue
            is_allowed, where = section(path) in may_open.get(kind, [section(path)]), (kind, method, path)
            own = ask(method, path, token, "clinic")
            if method == "get":
                assert own.status_code in ((200, 303) if is_allowed else (404,)), where
                assert not THEIRS.search(own.text.partition("</style>")[2]), where
                assert own.headers["referrer-policy"] == "no-referrer"
            else:  # without the form's token
                assert own.status_code in ((403,) if is_allowed and section(path) else (400, 404)), where
            if re.search("{key}|{number}|backlog", path):
                theirs, nobodys = (
                    ask(method, path, token, line, csrf=csrf, hours="1") for line in ("rival", "none")
                )
                assert theirs.status_code == (
                    403 if (method, csrf, is_allowed) == ("post", "", True) else 404
                ), where
                assert theirs.text == nobodys.text, where
        assert "Example Dental" not in (found := visit(f"{link}/lines?q=rival").text) and "Vets" not in found
    for method, path in routes:
        forged = ask(method, path, links["person"].rpartition("/")[2][:-1], "clinic")
        assert forged.status_code >= 400 or path == "/healthz", path
    assert dump(world) == before

    assert "Backlog 1 " in visit(links["person"]).text
    assert "Backlog 2 " in (everything := visit(link_for(world)).text) and "Rival Vets" in everything
    assert "0177" not in visit(links["runbook"]).html + visit(links["page"]).html
    assert not any(link.rpartition("/")[2] in caplog.text for link in links.values())


def test_evidence_that_names_another_line_is_told_without_it(world):
    two_clients(world)
    world.config["lines"]["rival"]["agent"] = {"account": "platform", "id": "agent_rival"}
    context = world.without_probes().start().daemon.context
    evidence = f"It dials {RIVAL}, the public number of rival, and then +12025550102."
    evidence += f" It is bound to agent_rival, and not to {world.phone.agent_id}."
    with context.db.write() as tx:
        seen = failed(Check.PROBE, world.clock.now(), evidence, Cause.NO_ROUTE, Layer.TELEPHONY)
        observe(tx, context, context.settings.lines["clinic"], seen)
    world.pages_during("1s")

    theirs = visit(f"{link_for(world, 'desk')}/incident/1").text
    assert "It dials another number, the public number of another line, and then +12025550102." in theirs
    assert f"bound to another agent, and not to {world.phone.agent_id}." in theirs
    assert not THEIRS.search(theirs)
    assert evidence in visit(f"{link_for(world)}/incident/1").text


def test_without_a_policy_a_desk_has_only_its_own_line(world):
    world.add_line("rival", RIVAL, name="Rival Vets", backlog_owner="rival-desk")
    world.config["people"] |= {"desk": {}, "rival-desk": {"phone": "+14155550188"}}
    world.line["backlog_owner"] = "desk"
    link = link_for(world.without_probes().taking_turns().start(), "desk")

    assert (get(f"{link}/line/clinic").status_code, get(f"{link}/line/rival").status_code) == (200, 404)
    assert not THEIRS.search(visit(f"{link}/runbook/clinic").text)


def test_two_clients_front_desks_are_never_taken_for_each_other(world):
    two_clients(world)
    for key in ("desk", "rival-desk"):
        world.config["people"][key]["name"] = "Front desk"
    world.without_probes().start().break_account().expect_page()

    refused = world.cli("link", "Front desk")
    assert (refused.code, "desk, rival-desk" in refused.err) == (2, True)
    visit(f"{link_for(world, 'desk')}/by-hand/clinic").press("Yes, it has been switched")
    [incident] = world.report("incidents")
    assert incident["acknowledged_by"] == "desk"
    assert "Front desk switched its calls" in incident["changes"]
    world.pages_during("1s")


def test_a_pages_link_stops_working_once_its_person_is_off_the_line(world):
    two_clients(world)
    paged = link_in(world.without_probes().start().break_account().expect_page())
    url, fields = visit(f"{paged}/by-hand/clinic").form("Yes, it has been switched")
    world.config["on_call"]["default"] = [{"notify": "desk"}]
    world.reconfigure()

    assert (get(paged).status_code, post(url, data=fields).status_code) == (404, 404)
    assert world.status()["bypass"] is None
    world.pages_during("1s")


def test_links_are_listed_and_end_at_once(world):
    two_clients(world)
    paged = link_in(world.without_probes().start().break_account().expect_page())
    own, desk, book = (
        link_for(world, *asked) for asked in ([], ["desk"], ["--runbook", "rival", "--for", "1m"])
    )
    engineers = link_for(world, "engineer")
    listed = world.report("link", "--list")
    assert [(each["kind"], each["opens"], bool(each["expires_at"]), each["url"]) for each in listed] == [
        ("operator", "every line", False, None),
        ("person", "clinic", False, None),
        ("runbook", "the runbook of rival", True, None),
        ("person", "clinic, rival", False, None),
    ]

    def working():
        return [link for link in (own, desk, book, engineers, paged) if get(link).status_code == 200]

    assert working() == [own, desk, book, engineers, paged]
    world.pages_during("61s")
    assert world.cli("link", "--revoke", "engineer").out == "Revoked 2 links.\n"
    assert working() == [own, desk]

    world.line["backlog_owner"] = "engineer"
    world.reconfigure()
    assert ("You have no lines" in visit(desk).text, get(f"{desk}/line/clinic").status_code) == (True, 404)
    del world.config["people"]["desk"]
    world.reconfigure()
    assert working() == [own]

    assert world.cli("link", "--revoke", "desk").code == 0  # or it would work again for the next of that key
    again = link_for(world)
    assert [
        world.cli("link", "--revoke", each).code for each in (listed[0]["id"], f"{again}/lines?q=a", again)
    ] == [0, 0, 2]
    assert (working(), get(again).status_code, world.report("link", "--list")) == ([], 404, [])
    world.pages_during("1s")


def test_a_link_that_would_not_do_what_was_meant_is_refused(world):
    world.with_front_desk().config["people"]["idle"] = {}
    world.config["listen"] = "0.0.0.0:8099"

    assert link_for(world).startswith("http://127.0.0.1:8099/dashboard/")
    for asked, told in [
        (["dsk"], "Did you mean desk?"),
        ([""], "no person named"),
        (["clinic"], "--runbook clinic"),
        (["idle"], "has no lines"),
        (["desk", "--runbook", "clinic"], "only one of"),
        (["--revoke", ""], "nothing was revoked"),
    ]:
        result = world.cli("link", *asked)
        assert (result.code, result.out, told in result.err) == (2, "", True), asked


def test_a_link_in_a_message_shows_no_more_of_callers_than_a_message_may(world):
    world.without_probes().taking_turns().with_front_desk().start()
    broken = tool_run(
        "book_implant", reply="Error: 404", ok=False, caller_name="Pat Example", reason="a filling"
    )
    world.post_event(call_with(START - timedelta(minutes=1), broken))
    paged, own = link_in(world.break_account().expect_page()), link_for(world, "desk")
    world.pages_during("1m")

    def shown(link):
        text = visit(f"{link}/backlog").text
        return [word in text for word in ("Pat Example", "a filling", "book_implant")]

    assert ("Pat" in visit(paged).text, shown(paged), shown(own)) == (False, [True, False, False], [True] * 3)
    url, fields = visit(f"{paged}/backlog").form("Yes, it is done")
    world.line["backlog_notices"] = "count"
    world.reconfigure()
    assert (shown(paged), shown(own), post(url, data=fields).status_code) == ([False] * 3, [True] * 3, 404)
    world.line["backlog_notices"] = "everything"
    world.reconfigure()
    assert shown(paged) == [True] * 3


def test_a_form_counts_only_from_our_own_page(world):
    paged = link_in(world.without_probes().taking_turns().start().break_account().expect_page())
    url, fields = visit(f"{link_for(world)}/acknowledge/1").form("Acknowledge")
    _, of_another_link = visit(f"{link_for(world)}/acknowledge/1").form("Acknowledge")
    elsewhere = {"Sec-Fetch-Site": "cross-site"}

    refused = [
        post(url, data=of_another_link),
        post(url, data=fields, headers=elsewhere),
        post(paged, data={"take": "yes"}, headers=elsewhere),
        post(url, content=b"\xff=\xff&csrf=%FF"),
    ]
    assert [each.status_code for each in refused] == [403] * 4
    assert world.report("incidents")[0]["acknowledged_by"] is None
    assert "unsafe" not in get(url).headers["content-security-policy"]
