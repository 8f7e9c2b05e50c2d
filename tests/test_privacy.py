"""Callers' details expire, and can be erased."""

import pytest
from sqlmodel import SQLModel

from tests.routes import with_hosted_fallback
from tests.world import PUBLIC, call_with, said, tool_run

CALLER = "+14155550123"


@pytest.fixture
def world(world):
    world.config["keep_details"] = "1h"
    return world.without_probes().poll_every("12h")


def is_on_disk(world, text):
    if world.postgres_url:  # whose files keep deleted rows until their room is used again
        return any(text in str(world.sql(f"SELECT * FROM {name}")) for name in SQLModel.metadata.tables)
    return any(text.encode() in file.read_bytes() for file in world.folder.glob("watchdog.db*"))


def is_stored(world, text):
    world.daemon.context.db.flush_log()
    return is_on_disk(world, text)


def call(world, mark, *steps, **fields):
    world.post_event(
        call_with(world.clock.now(), said(f"secret-{mark}", "user"), *steps, call_id=mark, **fields)
    )


def test_details_expire_but_not_those_of_open_entries_or_undelivered_events(world):
    world.line["relay_to"] = world.net.crm_url
    world.start()
    call(world, "healthy")
    call(world, "open", tool_run(ok=False), from_number=CALLER)
    call(world, "closed", tool_run(ok=False), from_number="+14155550124")
    world.cli("backlog", "close", 2)
    world.wait("1s")
    world.net.set_fault("crm-inactive")
    call(world, "parked")
    world.expect_page("automation", within="10m")

    world.restart(after="40m")
    assert is_stored(world, "secret-healthy")
    world.restart(after="20m")
    kept = [mark for mark in ("healthy", "open", "closed", "parked") if is_stored(world, f"secret-{mark}")]
    assert kept == ["open", "parked"]
    assert (world.backlog("number", closed=True), len(world.calls())) == ([(CALLER,)], 4)

    world.config["lines"] = {"dental": world.line}  # so that every call is looked at again
    world.restart()
    assert world.backlog("number") == [(CALLER,)]
    world.expect_page("CLOSED")


def test_an_event_that_nothing_needs_is_not_kept(world):
    world.start().post_event(
        {"event": "transcript_updated", "call": {"call_id": "a", "transcript": "secret"}}
    )
    assert world.sql("SELECT * FROM raw_events") == []


def test_one_command_erases_a_caller_for_good(world):
    world.line["relay_to"] = world.net.crm_url
    world.on("retell", webhooks=True).poll_every("1m").start()
    world.net.set_fault("tool-down")
    world.net.set_fault("crm-inactive")
    world.ring(caller=CALLER, name="Pat Example", wants="a filling")
    world.ring(caller="+14155550124", name="Sam Example")
    world.wait("3m")
    call(world, "withheld", tool_run(ok=False, phone="415 555 0123"), from_number="anonymous")
    assert is_on_disk(world, "Pat Example")

    erased = world.report("backlog", "erase", "(415) 555-0123", "--yes")
    assert (erased["calls"], erased["entries"], erased["undelivered_events"]) == (2, 2, 4)
    assert not any(
        is_on_disk(world, text) for text in (CALLER[2:], "Pat Example", "filling", "secret-withheld")
    )

    world.wait("5m")  # in which both logs are read again
    assert not is_stored(world, CALLER[2:])
    assert (world.backlog("name"), len(world.calls())) == ([("Sam Example",)], 3)
    assert "No call from" in world.cli("backlog", "erase", CALLER).out


def test_a_withheld_callers_voicemail_expires_with_its_entry(world):
    with_hosted_fallback(world).start().net.set_fault("platform-down")
    world.ring(caller="anonymous")
    world.expect_page("fallback", within="1m")
    world.wait("4m")
    world.net.clear_fault("platform-down")
    world.restart(after="2h")
    assert len(world.sql("SELECT 1 FROM audio")) == 1

    world.cli("backlog", "close", 1)
    world.restart(after="2h")
    assert world.sql("SELECT 1 FROM audio") == []


@pytest.mark.parametrize("given", [CALLER, "(415) 555-0123", "1 415.555.0123"])
def test_erasing_finds_a_number_that_was_only_given(world, given):
    call(world.start(), "theirs", tool_run(phone=given), from_number=PUBLIC)
    call(world, "other", tool_run(phone="+14155550124", order="941555501234"), from_number=PUBLIC)
    world.cli("backlog", "erase", CALLER, "--yes")
    assert (is_on_disk(world, "secret-theirs"), is_on_disk(world, "secret-other")) == (False, True)
    assert world.cli("backlog", "erase", PUBLIC, "--yes").code == 2


def test_a_record_that_comes_after_the_erasure_is_erased_too(world):
    world.on("retell", webhooks=True).poll_every("30m").start().ring(caller=CALLER)
    world.wait("3m")
    world.cli("backlog", "erase", CALLER, "--yes")
    world.wait("30m")
    assert (len(world.calls()[0]["seen_by"]), world.sql("SELECT * FROM caller_details")) == (2, [])


def test_erasing_one_caller_takes_no_other_off_the_backlog(world):
    world.poll_every("1m").start().net.set_fault("trunk-refused")
    world.ring(caller="+14155550125")
    world.wait("5s")
    call(world, "theirs", from_number=CALLER)
    call(world, "withheld", from_number="anonymous")
    lookup = tool_run("search", reply=f'{{"phone": "{CALLER}"}}')
    call(world, "bystander", lookup, tool_run(ok=False), from_number="+14155550124")

    assert world.report("backlog", "erase", CALLER, "--yes")["mentioned_by"] == ["+14155550124"]
    world.wait("5m")
    assert sorted(world.backlog("number")) == [("+14155550124",), ("+14155550125",)]
