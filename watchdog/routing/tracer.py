"""Follow a call from a number or a handler to wherever the settings say that it can go."""

import re
from contextlib import suppress

import httpx

from watchdog.config.settings import Forwarding, Line
from watchdog.core.errors import OutsideError, UserError
from watchdog.core.phones import parse_number, reported_number
from watchdog.core.route import Act, Does, Entry, Handler, Script, host_of, shown_address
from watchdog.routing.hops import Hop, Is, Way, When, way_to
from watchdog.routing.lookout import Lookout
from watchdog.routing.targets import PATH, hosted, is_hosted, own_url
from watchdog.vendors.hosts import platform_at
from watchdog.vendors.twilio.numbers import is_bin, studio_flow_of
from watchdog.vendors.twilio.scripts import NotTwiml

MOST_HANDLERS = 60  # a server can make up a new address at every step, and each step deepens the stack
_WHEN = {Forwarding.OVERFLOW: When.UNANSWERED, Forwarding.AFTER_HOURS: When.CLOSED}
_DIALLED = re.compile(r"\{\{\s*(?:trigger\.call\.)?(?:To|Called)\s*\}\}|\{\{\s*flow\.channel\.address\s*\}\}")


class Tracer:
    """Sees everything from one line, since what counts as the agent depends on the line."""

    def __init__(self, lookout: Lookout, line: Line, *, asks_its_url: bool = False) -> None:
        """`asks_its_url`: request fallback.url itself even without `fetch`."""
        self._asks_its_url = asks_its_url
        self.unread: list[str] = []
        self.wrong_platform: str | None = None  # one that the line goes to, and that its agent is not on
        self._lookout, self._settings, self._line = lookout, lookout.settings, line
        platform = self._settings.accounts.get(line.agent.account or "")
        self._platform = platform.provider.value if platform else None
        self._platform_proxy = host_of(platform.base_url) if platform and platform.base_url else None
        self._agent_hosts: set[str] = set()
        self._finding_the_agent = False
        self._handlers: dict[tuple[Handler, str], Hop] = {}
        self._numbers: dict[str, Hop] = {}
        self._passing: list[tuple[str | None, str]] = [(line.telephony, line.agent_number)]

    def primary(self, entry: Entry) -> list[Hop]:
        """The line's own way to its agent. Any server that it hands the call to is then the agent's host."""
        self._finding_the_agent = True
        hops = self.entered(entry)
        self._finding_the_agent = False
        return hops

    def entered(self, entry: Entry) -> list[Hop]:
        if entry.kind == "trunk":
            return [self._server(origin) for origin in entry.origins]
        return [self.handler(entry.voice)] if entry.voice else []

    def handler(self, handler: Handler) -> Hop:
        account, dialled = self._passing[-1]
        if is_hosted(self._settings, handler):
            return self._hosted(self._settings.line_by_number.get(dialled))
        if handler and str(handler).rstrip("/") == str(hosted(self._settings)):
            return Hop(Is.BROKEN, f"{handler} (the watchdog answers only a POST to {PATH})")
        named = own_url(self._line)
        is_at_twilio = is_bin(handler.url) or studio_flow_of(handler.url)
        if not is_at_twilio and (known := self._agents_server(handler.url)):
            return known
        may_fetch = self._line.fallback.fetch and named and _origin(handler) == _origin(named)
        may_fetch = may_fetch or (self._asks_its_url and handler.url == named.url)
        # Being on the same server does not make the agent's own webhook fit to be asked.
        if self._finding_the_agent and not is_at_twilio and handler.url != named.url:
            return self._server(handler.url)
        account = account or next(iter(self._lookout.vendors.twilios), None)
        if account and (is_at_twilio or may_fetch):
            return self._fetched(account, handler, dialled)
        step = "Give that address as fallback.url, with fetch: true, or hear it with `watchdog route --ring`."
        return Hop(Is.UNSEEN, f"{handler} (not read)", to_settle=step)

    def dial(self, target: str) -> Hop:
        if _DIALLED.fullmatch(target):
            target = self._passing[-1][1]
        if target.lower().startswith(("sip:", "sips:")):
            reaches_us = reported_number(target) == self._line.agent_number and platform_at(host_of(target))
            return Hop(Is.THE_AGENT, shown_address(target)) if reaches_us else self._server(target)
        if "{" in target:
            return Hop(
                Is.A_STRANGER, "a number from a variable", to_settle="See what it is set to on a real call."
            )
        try:
            number = parse_number(
                re.split(r"[,;w]|x(?=\d)", target)[0].removeprefix("tel:"), self._line.country
            )
        except UserError:
            return Hop(Is.BROKEN, "a number that cannot be dialled")
        if number not in self._numbers:
            self._numbers[number] = self._number(number)
        return self._numbers[number]

    def leads_to_agent(self, number: str) -> Way | None:
        return way_to([self.dial(number)], Is.THE_AGENT, Is.ITS_HOST, Is.A_CIRCLE)

    def ringable(self, line: Line) -> list[str]:
        """Of its fallback.ring, the numbers that lead to no agent."""
        ours = self._settings.line_by_number
        return [each for each in line.fallback.ring if not (each in ours or self.leads_to_agent(each))]

    def _number(self, number: str) -> Hop:
        owner = self._settings.line_by_number.get(number)
        if owner and number == owner.public_number and (owner.is_forwarded or owner.staff_ring_first):
            if owner.forwarding is Forwarding.AFTER_HOURS and owner.calendar.never_closes(self._lookout.now):
                return Hop(Is.STAFF, f"{number}, where staff are always in")
            when = _WHEN.get(owner.forwarding, When.ALWAYS)
            onward = self._answerer(owner.agent_number, owner)
            return Hop(Is.A_STEP, f"{number}, the public number of {owner.id}", [onward], when=when)
        return self._answerer(number, owner)

    def _answerer(self, number: str, owner: Line | None) -> Hop:
        line = self._line
        shares_agent = (
            owner
            and line.agent.id
            and (owner.agent.account, owner.agent.id) == (line.agent.account, line.agent.id)
        )
        if owner is line or shares_agent or self._is_bound_to_us(number):
            return Hop(Is.THE_AGENT, f"{number}, which the agent answers")
        if any(number == passed for _, passed in self._passing):
            return Hop(Is.A_CIRCLE, f"{number} again")
        if hop := self._at_twilio(number, owner.telephony if owner else line.telephony):
            return hop
        if owner:
            other = self._settings.accounts.get(owner.agent.account or "")
            label = f"{number}, which the agent of {owner.id} answers"
            return self._other_agent(label, other.provider.value if other else None)
        if number in self._settings.staff_of(line):
            return Hop(Is.STAFF, f"{number}, staff")
        step = f"If {number} reaches people, and is never forwarded to the agent, add it to staff_numbers."
        return Hop(Is.A_STRANGER, f"{number}, not known as its staff", to_settle=step)

    def _is_bound_to_us(self, number: str) -> bool:
        account, binding = self._line.agent.account, None
        with suppress(OutsideError):  # the check of the line's own binding says why
            binding = self._lookout.bindings(account).get(number) if account else None
        return binding is not None and self._line.agent.id in binding.agents

    def _at_twilio(self, number: str, account: str | None) -> Hop | None:
        try:
            if not (account and (settings := self._lookout.numbers(account).get(number))):
                return None
            entry = self._lookout.entry(account, settings)
        except OutsideError as error:
            self.unread.append(str(error))
            return None
        finding, self._finding_the_agent = self._finding_the_agent, False
        self._passing.append((account, number))
        onward = self.entered(entry) or [Hop(Is.BROKEN, "no voice URL or trunk")]
        if onward[0].what is Is.BROKEN and entry.fallback:
            onward.append(self.handler(entry.fallback))
        self._passing.pop()
        self._finding_the_agent = finding
        return Hop(Is.A_STEP, f"{number} at Twilio", onward)

    def _agents_server(self, address: str) -> Hop | None:
        host, label = host_of(address), shown_address(address)
        platform = platform_at(host) or (
            self._platform if self._finding_the_agent and host == self._platform_proxy else None
        )
        if platform and self._finding_the_agent:
            if self._platform not in (None, platform):
                self.wrong_platform = platform
            self._platform = self._platform or platform
            self._agent_hosts.add(host)
            return Hop(Is.THE_AGENT, label)
        if host in self._agent_hosts:
            return Hop(Is.ITS_HOST, f"{label}, on the agent's host")
        return self._other_agent(label, platform) if platform else None

    def _other_agent(self, label: str, platform: str | None) -> Hop:
        if None in (platform, self._platform) or platform == self._platform:
            return Hop(Is.ITS_HOST, label)
        return Hop(
            Is.A_STRANGER, f"{label}, on {platform}", to_settle="Make sure that this other agent works."
        )

    def _server(self, address: str) -> Hop:
        """One that we may not ask what it does with a call."""
        if known := self._agents_server(address):
            return known
        # All of an account's Functions share a host, which is Twilio's and not the agent's.
        if self._finding_the_agent and not host_of(address).endswith(".twil.io"):
            self._agent_hosts.add(host_of(address))
        step = "Stop the platform from answering, ring the number, and listen."
        return Hop(Is.UNSEEN, f"{shown_address(address)} (not read)", to_settle=step)

    def _hosted(self, line: Line | None) -> Hop:
        ring = [self.dial(each) for each in self.ringable(line)] if line else []
        voicemail = Hop(Is.VOICEMAIL, "voicemail")
        first = Hop(Is.A_DIAL, "ring", ring, [voicemail]) if ring else voicemail
        return Hop(Is.OUR_FALLBACK, f"the watchdog, {hosted(self._settings)}", [first])

    def _fetched(self, account: str, handler: Handler, dialled: str) -> Hop:
        if known := self._handlers.get((handler, dialled)):
            return known
        flow = studio_flow_of(handler.url)
        name = (
            f"Studio flow {flow}"
            if flow
            else f"TwiML Bin {str(handler).rpartition('/')[2]}"
            if is_bin(handler.url)
            else str(handler)
        )
        hop = self._handlers[handler, dialled] = Hop(Is.A_STEP, name)
        if len(self._handlers) > MOST_HANDLERS:
            hop.what, hop.label, hop.is_too_far = Is.UNSEEN, f"{name} (too far to follow)", True
            hop.to_settle = "Shorten the chain of numbers and redirects: it may hide a loop."
            return hop
        try:
            hop.leads_to = self._run(self._lookout.script(account, handler, dialled))
        except NotTwiml:
            hop.what, hop.label = Is.BROKEN, f"{name} ({'never published' if flow else 'not valid TwiML'})"
        except OutsideError as error:
            if _proves_it_dead(error, at_twilio=name != str(handler)):
                hop.what, hop.label = Is.BROKEN, f"{name} (does not answer)"
            else:
                self.unread.append(f"{name}: {error}")
                hop.is_unread = True
                hop.what, hop.label, hop.to_settle = Is.UNSEEN, f"{name} (not read)", str(error)
        return hop

    def _run(self, script: Script) -> list[Hop]:
        hops: dict[str, Hop] = {}
        was_finding = self._finding_the_agent
        pending = [(key, was_finding) for key in script.starts]
        for key, finding in pending:
            if key in script.acts and key not in hops:
                self._finding_the_agent = finding
                hop = hops[key] = self._act(script.acts[key])
                # What follows a hand-over to the agent is its fallback.
                finding = finding and not any(each.what is Is.THE_AGENT for each in hop.leads_to)
                pending += [(each, finding) for each in script.acts[key].then]
        self._finding_the_agent = was_finding
        for key, hop in hops.items():
            act = script.acts[key]
            hop.then = [hops[each] for each in act.then if each in hops]
            hop.if_fails = (
                None if act.if_fails is None else [hops[each] for each in act.if_fails if each in hops]
            )
        return [hops[key] for key in script.starts if key in hops]

    def _act(self, act: Act) -> Hop:
        match act.does:
            case Does.DIAL:
                return Hop(Is.A_DIAL, "ring", [self.dial(target) for target in act.targets])
            case Does.STREAM:
                servers = [self._server(target) for target in act.targets]
                # Twilio alone speaks to a stream, so on the line's own route it can only be the agent.
                own = [Hop(Is.THE_AGENT, shown_address(target)) for target in act.targets]
                return Hop(Is.A_STEP, "stream", own if self._finding_the_agent else servers)
            case Does.FETCH:
                return Hop(Is.A_STEP, "", [self.handler(Handler(act.targets[0], act.method))])
            case Does.RECORD:
                return Hop(Is.VOICEMAIL, "voicemail", rings_again=act.rings_again)
            case Does.QUEUE:
                return Hop(Is.A_STRANGER, "a queue or an app", to_settle="Ring it, and see who answers.")
            case Does.UNSEEN:
                return Hop(
                    Is.UNSEEN, "a subflow or another service (not read)", to_settle="Ring it, and listen."
                )
        return Hop(Is.A_STEP, "")


def _origin(handler: Handler) -> object:
    """By the parser that would make the request."""
    try:
        address = httpx.URL(handler.url)
    except httpx.InvalidURL:
        return handler
    return address.scheme, address.host, address.port


def _proves_it_dead(error: OutsideError, *, at_twilio: bool) -> bool:
    """Twilio may refuse us what it serves to a call, and so may a server that checks more than we send."""
    if at_twilio:
        return error.status == 404
    return error.status is None or error.status in (404, 405, 410) or error.status >= 500
