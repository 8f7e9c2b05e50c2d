"""The runner, when it and the database disagree about which jobs it holds."""

import threading
from contextlib import closing, contextmanager

import pytest
from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from watchdog.config.load import load_settings
from watchdog.daemon.daemon import Daemon
from watchdog.jobs import receipts
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, key
from watchdog.jobs.runner import LEASE, Runner


@pytest.fixture
def context(world):
    with closing(Daemon(load_settings(world.save().config_file), world.clock, serving=False)) as daemon:
        yield daemon.context


@contextmanager
def running(context, handle):
    runner = Runner(context, {Kind.ESCALATE: handle})
    runner.start()
    try:
        yield runner
    finally:
        runner.stop()


def ask(context):
    with context.db.write() as tx:
        enqueue(tx, Kind.ESCALATE, 1, context.clock.now())


@pytest.mark.parametrize("lost", [1, 2], ids=["claim", "record and claim"])
def test_a_commit_whose_reply_is_lost_neither_strands_nor_drops_a_job(world, context, monkeypatch, lost):
    runs, commits, refused, commit = [], [], threading.Event(), Session.commit

    def asks_once_more(*_):
        if not runs:
            ask(context)
        runs.append(1)

    def commit_unheard(tx):
        commit(tx)
        if threading.current_thread().name == "dispatch":
            commits.append(1)
            if len(commits) == lost:
                refused.set()
                raise OperationalError(None, None, OSError("server closed the connection unexpectedly"))

    ask(context)
    monkeypatch.setattr(Session, "commit", commit_unheard)
    with running(context, asks_once_more) as runner:
        assert refused.wait(30)
        runner.settle()

    assert (len(runs), world.sql("SELECT key FROM jobs")) == (2, [])


def test_a_job_that_another_copy_took_over_is_not_claimed_while_it_still_runs_here(world, context):
    runs, began, answered = [], threading.Event(), threading.Event()

    def hangs(*_):
        runs.append(1)
        began.set()
        answered.wait(30)

    ask(context)
    with running(context, hangs) as cut_off:
        assert began.wait(30)
        with cut_off._dispatched:
            world.clock.move_to(world.clock.now() + LEASE)
            soon = world.clock.now() + LEASE
            with running(context, lambda *_: soon) as other:
                other.settle()
            world.clock.move_to(soon)
            cut_off._dispatch()
            held = cut_off._unfinished.total()
        answered.set()
        assert held == 1
        cut_off.settle()

    assert (len(runs), world.sql("SELECT key FROM jobs")) == (2, [])


def test_a_send_is_recorded_before_another_copy_can_have_its_job(world, context):
    tries = []

    def refused_at_first(_):
        tries.append(world.sql("SELECT leased_by IS NOT NULL FROM jobs"))
        if not tries[1:]:
            raise OperationalError(None, None, OSError("the database system is shutting down"))

    ask(context)
    with running(
        context, lambda *_: receipts.record(context, key(Kind.ESCALATE, 1), refused_at_first)
    ) as runner:
        runner.settle()

    assert (tries, context.receipts) == ([[(True,)], [(True,)]], {})
