"""What a route needs besides addresses: a Twilio account in funds, and a platform that has the number."""

from contextlib import suppress

from watchdog.core.errors import OutsideError
from watchdog.core.finding import Level
from watchdog.core.route import Binding, Branch
from watchdog.core.words import printable
from watchdog.routing.lookout import Lookout
from watchdog.routing.notes import Notes

# Twilio's automatic recharge keeps a balance at or above this, so one below it has none that works.
LOW_BALANCE = {"JPY": 1000.0}
USUAL_LOW_BALANCE = 10.0
BOUND_TO = "the number's agent"
UNLISTED = "not listed"
ASSIGN = "Assign the agent to the number in the platform's dashboard."


def check_account(notes: Notes, lookout: Lookout) -> bool:
    """Returns whether it is suspended."""
    if not (account := notes.line.telephony):
        return False
    is_suspended = False
    # Some keys may not read the status, and a subaccount has no balance. Other reads tell of a failure.
    with suppress(OutsideError):
        if is_suspended := lookout.is_suspended(account):
            says = "is suspended: no call to its numbers gets through, and no fallback runs."
            notes.add("account-suspended", Level.ERROR, says, "Pay or top up in Twilio's console.", account)
    with suppress(OutsideError):
        left = lookout.balance(account)
        if left.amount < LOW_BALANCE.get(left.currency, USUAL_LOW_BALANCE):
            says = f"has {left.amount:.2f} {left.currency} left: when that runs out, no call gets through."
            level = Level.WARNING if left.amount > 0 else Level.ERROR
            notes.add("low-balance", level, says, "Top it up, and switch on automatic recharge.", account)
    return is_suspended


def check_binding(notes: Notes, lookout: Lookout, *, goes_straight: bool) -> tuple[Branch, ...]:
    """`goes_straight`: Twilio hands the call to the platform, with no server of the user's between."""
    if not (account := notes.line.agent.account):
        return ()
    try:
        binding = lookout.bindings(account).get(notes.line.agent_number)
        told = (
            _judge(notes, lookout, account, binding, goes_straight)
            if binding
            else _unlisted(notes, account, goes_straight)
        )
        notes.outline[BOUND_TO] = told
    except OutsideError as error:
        notes.unread.append(str(error))
        notes.add(
            "route-unknown", Level.NOTE, "has a binding to its agent that could not be read.", str(error)
        )
        told = "not read"
    return (Branch(f"at {account}: {told}"),)


def _unlisted(notes: Notes, account: str, goes_straight: bool) -> str:
    if goes_straight:
        says = f"is sent to {account}, which does not have it: callers get no agent."
        notes.add("unbound-number", Level.ERROR, says, f"Import the number there. {ASSIGN}")
    else:
        says = f"is not among the numbers of {account}, so which agent answers is unknown."
        notes.add(
            "route-unknown", Level.NOTE, says, "Unless your own server picks the agent, check agent_number."
        )
    return UNLISTED


def _judge(notes: Notes, lookout: Lookout, account: str, binding: Binding, goes_straight: bool) -> str:
    ours = notes.line.agent.id
    told = ", ".join(
        printable(f"{agent} {version and f'version {version}'}") for agent, version in binding.agents.items()
    )
    if binding.is_blocked:
        notes.add(
            "unbound-number",
            Level.ERROR,
            f"is blocked at {account}: callers get no agent.",
            "Ask the platform why.",
        )
        return "blocked"
    if binding.asks_a_server and ours not in binding.agents:
        says = "asks a server which agent to use, so which one answers is unknown."
        notes.add("route-unknown", Level.NOTE, says, "Place a test call with `watchdog probe`.")
    elif not binding.agents:
        doubt = ", unless the organisation's server picks one" * binding.may_ask_the_account
        level = Level.WARNING if doubt and not goes_straight else Level.ERROR
        notes.add("unbound-number", level, f"is bound to no agent: callers are dropped{doubt}.", ASSIGN)
    elif ours and ours not in binding.agents:
        says = f"is bound to {told}, and not to {ours}: callers get another agent."
        notes.add("wrong-agent", Level.ERROR, says, f"{ASSIGN} Or correct agent.id in the config.")
    for agent, version in binding.agents.items():
        if ours in (agent, None) and lookout.runs_a_draft(account, agent, version):
            says = "runs an unpublished draft of its agent: callers hear each edit as it is saved."
            notes.add(
                "draft-agent", Level.WARNING, says, "Publish the agent, and bind the number to that version."
            )
    return told or "no agent"
