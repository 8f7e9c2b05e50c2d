"""What a tool's name says about bookings."""

from watchdog.core.prose.effects import guess_effect
from watchdog.core.prose.sentences import LONGEST_SENTENCE
from watchdog.core.prose.wording import Wording, any_of, name_words
from watchdog.core.tool import Effect

_BOOKING = any_of(r"""
    (?:appointment|appt|booking|reservation|order|meeting|event|visit|job|enrol+ment)s?, termine?, buchung
    reservierung, bestellung, citas?, reservas?, pedido, rendez vous, rdv, commande
""")
_BOOKS = any_of("book, reserve, enrol+, buchen, buche, reservieren, bestellen, agendar, reservar, reserver")
_ABOUT_A_BOOKING = Wording(_BOOKING, _BOOKS, r"re(?:book|schedul)\w*, confirm\w*")
_FREE_TIMES = Wording(r"""
    availab\w+, avail, slots?, openings, capacity, free, verfu\w?gbar\w*, freie\w*, disponib\w+, creneaux
""")
_HARMLESS = Wording(r"""
    time, date, datetime, clock, today, now, timezone, hours, uhrzeit, datum, hora, fecha, heure, weather
    faqs?, knowledge\w*, kb, rag, docs?, documents?, prices?, pricing, menu, services, directions, insurance
    (?:customer|caller|patient|client|contact|user|lead|member)s?, kunden?, cliente, paciente
""")
_VAGUE = frozenset("current base tool info business opening".split())
_MAY_SHOW_ONE = Wording("history, upcoming, schedule, calendar, records?")
_PLUMBING = Wording(r"""
    ^(?:end call|hang ?up|skip turn|language detection|voicemail detection|extract dynamic variables?)$
    ^(?:take message|transfer call|transfer to number|press digit|dtmf|play keypad touch tone)$
""")
_WRITES = Wording(
    _BOOKS, r"create, make, add, set, update, move, hold, lock, re(?:book|schedul)\w*, confirm, select"
)
_CREATES = Wording(rf"""
    {_BOOKS}, (?:create|make|add|place|submit|schedule|new|set up|crear|creer|prendre|erstelle) ... {_BOOKING}
    {_BOOKING} (?:create|erstellen|anlegen|vereinbaren), schedule (?:\w+ )?(?:consultation|demo|tour|service)
""")
_SOMETHING_LESS = Wording(r"""
    notes?, links?, sms, e?mail, text, reminder, confirmation, items?, cart
    draft, summary, status, log, quote
    (?:address|phone|guest) book, cancel\w*, can, options?, preview, (?:add|save) to, analytics, comment
""")


def may_book(tool_name: str) -> bool:
    """Whether it could have made, moved or shown a booking. A name that says nothing could have."""
    title = _title(tool_name)
    if _PLUMBING.search(title):
        return False
    if _WRITES.search(title):
        return True
    if _FREE_TIMES.search(title):
        return guess_effect(tool_name, "", (), None) in (Effect.CREATES, Effect.SETS)
    if _ABOUT_A_BOOKING.search(title) or _MAY_SHOW_ONE.search(title):
        return True
    is_look_up = guess_effect(tool_name, "", (), None) is Effect.READS
    unexplained = _HARMLESS.removed_from(title).replace("#", "").split()
    return not (_HARMLESS.search(title) and (is_look_up or set(unexplained) <= _VAGUE))


def surely_books(tool_name: str) -> bool:
    """Whether it creates a booking, a reservation or an order each time that it runs."""
    title = _title(tool_name)
    if not _CREATES.search(title) or _SOMETHING_LESS.search(title):
        return False
    return guess_effect(tool_name, "", (), None) in (Effect.CREATES, None)


def _title(tool_name: str) -> str:
    return " ".join(name_words(tool_name[:LONGEST_SENTENCE]))
