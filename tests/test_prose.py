"""The recognisers that read prompts, conditions and names, each with its near misses."""

import json
import random

import pytest

from benchmarks.prose import verdicts
from tests.support import SHARED, needs_shared
from watchdog.core.prose.effects import guess_effect, takes_details
from watchdog.core.prose.failures import (
    failure_rule,
    means_failure,
    raw_error,
    reads_error_aloud,
    transfer_failure_rule,
)
from watchdog.core.prose.offers import Offer, call_back_promise, transfer_offer
from watchdog.core.prose.retries import Retry, counts_rounds, retries
from watchdog.core.prose.sentences import LONGEST_SENTENCE, is_understood, sentences
from watchdog.core.tool import Effect

TOOLS = ("findSlots", "book_table", "cancel_table", "send_sms")


def table(found, missed):
    """Two blocks of text with a case a line, in which ` // ` is a line break."""
    cases = [
        (line.strip().replace(" // ", "\n"), expected)
        for block, expected in ((found, True), (missed, False))
        for line in block.strip().splitlines()
    ]
    return pytest.mark.parametrize(("text", "expected"), cases)


@table(
    """
    If a tool fails, say sorry and take their number.
    Should the calendar be unreachable, take a message.
    When `book_table` returns an error, apologise.
    If findSlots times out, offer the website.
    On error: apologise and move on.
    Failure → take a message.
    | API timeout | Apologise and take a message |
    If the system is down, write the order on a ticket.
    If the function doesn't respond, move on.
    If something goes wrong, stay calm and take a name.
    If you run into technical difficulties, say so.
    If the result has success: false, do not confirm.
    If the booking could not be completed, tell the guest.
    If the caller has confirmed and the booking tool fails, apologise.
    If the tool or the transfer fails, take a message.
    If you can't access the calendar, take their details.
    If the lookup does not return anything useful, say so.
    Sorry, I couldn't pull up your order right now.
    If a transfer or tool fails, take a number.
    If the reservation doesn't go through, say so.
    If findSlots does not respond, say sorry.
    If you can't book the table, take a number.
    Confirm when the status is "booked". For any other status, say what it means.
    Keep trying book_table until it works.
    ## Tool failures // Apologise and take a number.
    Wenn die Buchung fehlschlägt, entschuldige dich.
    Falls das System nicht antwortet, nimm eine Nachricht auf.
    Leider konnte ich das nicht verarbeiten.
    Si la herramienta falla, pide disculpas.
    En cas d'erreur, excusez-vous.
    Se il sistema non risponde, prendi un messaggio.
    Se a ferramenta falhar, peça desculpas.
    Als de boeking mislukt, bied je excuses aan.
    """,
    """
    Be warm and brief.
    Wenn du etwas nicht verstehst, frage nach.
    If the slot is unavailable, offer another.
    If the calendar slot is unavailable, offer another.
    If the transfer fails, take a message.
    If the transfer_call tool fails, take a message.
    If the caller reports an error on their screen, open a ticket.
    If the customer fails to give a name, ask again.
    If identity verification fails, end the call.
    If the PIN check fails, end the call.
    If the bookkeeper does not respond, leave a note.
    If you notice transcription errors, guess what was meant.
    Ask when the heart failure was diagnosed.
    If you make an error, correct yourself.
    If the caller's heating system is not working, book a visit.
    Troubleshoot the guest's technical problem. Ask about any error they see.
    Help callers with technical issues on their laptops.
    ## Error handling // If the caller is unclear, ask again.
    """,
)
def test_failure_rule(text, expected):
    assert (failure_rule(text) is not None) == expected


@table(
    """
    If the transfer fails, take a message.
    If the transfer to the kitchen doesn't go through, apologise.
    Transfer to the desk. If nobody picks up, take a number.
    Transfer to the desk. If it fails, take a number.
    ## Transfers // - Announce it. // - If the manager is unavailable, take a message.
    If a transfer or tool fails, take a number.
    After a failed transfer, offer voicemail.
    If you are unable to transfer, take a message.
    Wenn die Weiterleitung fehlschlägt, nimm eine Nachricht auf.
    Si la transferencia falla, toma un mensaje.
    """,
    """
    Transfer to the desk when asked.
    If the booking fails, transfer to the desk.
    Transfer the call if booking fails.
    If the vet is busy, transfer to the desk.
    If nobody answers, leave a voicemail.
    Transfer on request. If the slot is unavailable, offer another.
    Transfer on request. If the details are unavailable, say so.
    Transfer on request. If you cannot answer a question, say so.
    """,
)
def test_transfer_failure_rule(text, expected):
    assert (transfer_failure_rule(text) is not None) == expected


@table(
    """
    Booking failed
    Error
    tool did not succeed
    The table could not be booked
    No slots, or an error
    Anything else
    Fehler
    La reserva falló
    {{success}} == false
    {{isSuccess}} === "false"
    {{status}} != "ok"
    {{error}} exists
    {{errorMessage}} != ""
    {{error}} is not empty
    !result.success
    {{http_status}} >= 400
    {{booking_id}} not_exist
    """,
    """
    Booked
    No slots available
    customer not found
    no error
    Finished without any errors
    The tool did not fail
    The caller has another problem
    {{success}} == true
    {{found}} == false
    {{status}} != "error"
    {{error}} == null
    {{error}} does not exist
    {{has_error}} == false
    {{total}} > 450
    """,
)
def test_means_failure(text, expected):
    assert means_failure(text) == expected


@table(
    """
    Sorry, that did not work: {{error}}
    That did not work {{ lookup.error.message }}
    We hit a snag. {flow.tool.error}
    Oops ${err.stack}
    Reason: {{_lastNodeError}}
    Say "It stopped because of _error_flow_reason".
    {{ $json["error"]["message"] }}
    If it fails, say {{errorMessage | default: "sorry"}}.
    We couldn't do that, {{name}}: {{ api_error }}
    """,
    """
    Never say {{error}} to a guest.
    The cause is in {{error}}. Do not read it out.
    If {{error}} is set, apologise.
    Apologise when {{error}} exists.
    That makes {{error_count}} so far.
    {% if error %}Sorry.{% endif %}
    {{ $json.error ? "Sorry" : "Done" }}
    Say {{friendly_error_message}}.
    The tool may return {"error": "full"}.
    Meet us on the {{terrace}}.
    """,
)
def test_raw_error(text, expected):
    assert (raw_error(text) is not None) == expected


@table(
    """
    If it fails, read the error message to the caller.
    Tell the guest the exact error.
    Repeat any error word for word.
    Relay the tool's error message.
    """,
    """
    Never read the error message to the caller.
    Do not share tool names, ids, or raw errors.
    Read the error, then fix the field.
    Relay the error in plain words.
    Ask the caller to read out the error message on their screen.
    ## Never // - Read the error message aloud
    """,
)
def test_reads_error_aloud(text, expected):
    assert (reads_error_aloud(text) is not None) == expected


@pytest.mark.parametrize(
    ("text", "times", "tools", "after_timeout"),
    [
        ("If a tool fails, retry.", 1, "", True),
        ("If any function errors, try again up to three times.", 3, "", True),
        ("On a timeout, retry twice.", 2, "", True),
        ("If a tool fails, retry, up to 3 attempts in total.", 2, "", True),
        ("If a tool fails, try two more times.", 2, "", True),
        ("Do not retry a failed tool more than once.", 1, "", True),
        ("If a tool fails three times, take a message.", 2, "", True),
        ("If a tool fails, retry once. If it fails twice, apologise.", 1, "", True),
        ("If `book_table` fails, keep trying.", None, "book_table", True),
        ("Retry findSlots until it succeeds.", None, "findSlots", True),
        ("Retry findSlots up to 2 times.", 2, "findSlots", True),
        ("If findSlots fails, keep trying. Stop after 4 attempts.", 3, "findSlots", True),
        ("If the booking fails, try once more.", 1, "book_table", True),
        ("If the availability check fails, retry before booking.", 1, "findSlots", True),
        ("If findSlots fails, retry once, then use send_sms.", 1, "findSlots", True),
        ("Call send_sms. If it fails, call it again.", 1, "send_sms", True),
        ("1. Call send_sms.\n2. Wait for it.\n3. If it fails, retry.", 1, "send_sms", True),
        ("## cancel_table\n### Errors\nIf the tool fails, retry once.", 1, "cancel_table", True),
        ("If book_table fails:\n- Apologise.\n- Stay calm.\n- Try again.", 1, "book_table", True),
        ('If a tool fails, say "Let me try that again."', 1, "", True),
        ("If book_table returns a validation error, fix the field and retry.", 1, "book_table", False),
        ("If book_table fails, retry with a different time.", 1, "book_table", False),
        ('If a tool fails, say "Let me try again. What is the postcode?"', 1, "", False),
        ("Retry once.", 1, "", True),
        ("If a read-only tool fails, retry once.", 1, "findSlots", True),
        ("If book_table fails, retry, but never say that book_table worked.", 1, "book_table", True),
        ("If a tool fails, retry. Do not call send_sms again once it succeeds.", 1, "", True),
        ("If a tool fails, retry. Do not retry after that, and call send_sms.", 1, "", True),
        ("If findSlots fails, make up to three attempts.", 2, "findSlots", True),
        ("Keep trying findSlots until it works.", None, "findSlots", True),
        ("If a tool fails, retry, except for book_table and send_sms.", 1, "findSlots cancel_table", True),
        ("If any tool other than send_sms fails, retry.", 1, "findSlots book_table cancel_table", True),
        ("If a tool fails, retry, but never book_table.", 1, "findSlots cancel_table send_sms", True),
        ("If a tool fails, retry. Never retry a booking or an SMS.", 1, "findSlots cancel_table", True),
        ("Never retry writes.\n\nIf a tool fails, retry.", 1, "findSlots", True),
        (
            "If a tool fails, retry. If send_sms fails, don't retry.",
            1,
            "findSlots book_table cancel_table",
            True,
        ),
        ("If a tool fails, retry. Never retry book_table more than once.", 1, "", True),
        ("If a tool fails, retry. If the slot is taken, do not retry book_table.", 1, "", True),
        ("Wenn ein Tool fehlschlägt, versuche es noch einmal.", 1, "", True),
        ("Si la herramienta falla, reintenta dos veces.", 2, "", True),
    ],
)
def test_a_retry_is_read_with_its_bound_and_its_tools(text, times, tools, after_timeout):
    [retry] = retries(text, TOOLS)
    assert retry == Retry(retry.line, times, frozenset(tools.split()), after_timeout)


@pytest.mark.parametrize(
    "text",
    [
        "If a tool fails, do not retry.",
        "If a tool fails, apologise without retrying.",
        "If book_table fails, never call it again.",
        "If a tool fails, ask the caller to try again.",
        'If a tool fails, say "Sorry, please try again later."',
        "If a tool fails, suggest trying again in the morning.",
        "If a tool fails, ask them to call again.",
        "If you did not catch the name, try again.",
        "If findSlots returns nothing, try again with the next day.",
        "If a tool fails, apologise.\nIf no table is free, try again for the next day.",
        "If the transfer fails, try once more.",
        "If charge_card fails, retry.",
        "Ask for the postcode. Retry once.",
        "If the passcode fails twice, use the failure script.",
        "Have them read out the verification code. If it fails three times, end the call.",
        "After three failed attempts to get their postcode, move on.",
        "When a tool fails, never:\n- retry\n- guess",
        "Wenn ein Tool fehlschlägt, versuche es nicht erneut.",
    ],
)
def test_what_only_looks_like_a_retry(text):
    assert retries(text, TOOLS) == ()


@table(
    """
    attempts < 3
    {{$runIndex}} >= 5
    flow.private.i <= n
    {{retryCount}} == 3
    3 > tries
    after three failed tries
    The caller got it wrong twice
    Maximum attempts reached
    """,
    """
    not flow.private.booked
    {{total}} > 3
    {{status}} == 200
    The caller wants to try again
    The caller picks a time
    The caller picks one of the times
    """,
)
def test_counts_rounds(text, expected):
    assert counts_rounds(text) == expected


@pytest.mark.parametrize(
    ("text", "to_person"),
    [
        ("If they ask for a human, transfer the call.", True),
        ('Say "Let me put you through to a colleague."', True),
        ("If you don't know, offer to connect them with a staff member.", True),
        ("If unsure transfer to the manager", True),
        ("Never guess; transfer to a person.", True),
        ("Ask if they would like to be transferred to a nurse.", True),
        ('"I can\'t change that, but I can transfer you to the owner."', True),
        ("Hand off to a human when asked.", True),
        ("Verbinde den Anrufer mit einem Mitarbeiter.", True),
        ("Transfiere la llamada a un humano.", True),
        ('Say "Let me get a nurse on the line."', True),
        ("For complaints, use transfer_to_kitchen.", False),
        ("For complaints, use transfer_to_menu_agent.", None),
        ("Say that it is not booked and offer a transfer.", False),
        ("One moment while I transfer you.", False),
        ("For refunds, use `transfer_call`.", False),
        ("I'll connect you with our billing team.", False),
        ("If someone is upset, transfer them to billing.", False),
        ("You cannot transfer calls.", None),
        ("I cannot take payments and transfer you.", None),
        ("Do not book, cancel, or transfer calls.", None),
        ('Never say "One moment. I will transfer you."', None),
        ('Say "I am not able to transfer you."', None),
        ("If they ask you to transfer the call, take a message.", None),
        ("Things you cannot do:\n- Take payments\n- Transfer calls", None),
        ("Guests can pay by bank transfer to our office.", None),
        ("We can transfer your prescription to another branch.", None),
        ("I can connect you with resources nearby.", None),
        ("Transfer the caller to the booking assistant.", None),
        ('Say "I will connect you with someone." Then hand off to the Menu Agent.', None),
        ("Find a good time to connect with a colleague.", None),
        ("We connect customers with licensed plumbers.", None),
        ("I'll connect you with someone who will call you back.", None),
        ("Escalate to the manager by opening a ticket.", None),
    ],
)
def test_transfer_offer(text, to_person):
    assert transfer_offer(text) == (None if to_person is None else Offer(1, to_person))


def test_an_offer_of_a_person_is_preferred():
    assert transfer_offer("I will transfer you.\nOr transfer them to a human.") == Offer(2, to_person=True)


@table(
    """
    Someone will call you back today.
    Tell them the chef will get back to them.
    I'll have a colleague ring you.
    I will make sure the chef calls you back.
    We'll be in touch.
    Our team will look into it and contact you.
    If you cannot help, offer a call-back.
    Say that nothing is saved, it is not booked and offer a callback.
    Find out whether they would like a callback.
    Don't worry, we will call you back.
    You'll receive a call from the office.
    Wir rufen Sie gerne zurück.
    Un compañero le llamará mañana.
    Nous vous rappellerons demain.
    La richiameremo domani.
    """,
    """
    Please call us back tomorrow.
    Would you like to give us a call back?
    Never promise a call-back.
    Do not say that someone will call them back.
    We will not call you back.
    Ask for a callback number.
    Guests on the waiting list will be contacted if a table comes free.
    If they say they will call back, thank them.
    Have them call back on Monday.
    We will follow up by email.
    You can reach out at any time.
    You will ask follow-up questions.
    You will call the customer about their order.
    Offer to schedule a follow-up visit.
    """,
)
def test_call_back_promise(text, expected):
    assert (call_back_promise(text) is not None) == expected


@pytest.mark.parametrize(
    ("name", "description", "parameters", "effect"),
    [
        ("getOrder", "", "", Effect.READS),
        ("check-availability", "Call this before you book a table.", "day", Effect.READS),
        ("Order Status", "", "", Effect.READS),
        ("crm_customer_lookup", "", "", Effect.READS),
        ("get_slots", "Use when the caller wants to book a table.", "", Effect.READS),
        ("menu", "Returns today's dishes.", "", Effect.READS),
        ("buscar_cita", "", "", Effect.READS),
        ("check_slot", "Checks a slot and books it if free.", "", None),
        ("check_slot", "Use when the caller wants to check or book a table.", "", None),
        ("check_slot", "", "day confirm", None),
        ("find_guest", "Finds a guest. Creates one if there is none.", "", None),
        ("check_in", "", "", None),
        ("guest_check_in", "", "", None),
        ("checkOutGuest", "", "", None),
        ("verify_otp", "", "", None),
        ("get_caller_details", "", "name phone", None),
        ("webhook", "Sends a request to the server.", "", None),
        ("booking_tool", "", "", None),
        ("get_or_create_guest", "", "", Effect.SETS),
        ("cancelBooking", "", "", Effect.SETS),
        ("order_cancel", "", "", Effect.SETS),
        ("update_guest_details", "Records what the guest says.", "", Effect.SETS),
        ("save_preferences", "", "", Effect.SETS),
        ("book_table", "", "day idempotencyKey", Effect.SETS),
        ("check_and_book", "", "", Effect.CREATES),
        ("bookTable", "", "", Effect.CREATES),
        ("Send SMS", "", "", Effect.CREATES),
        ("schedule_visit", "", "", Effect.CREATES),
        ("set_appointment", "", "", Effect.CREATES),
        ("termin_buchen", "", "", Effect.CREATES),
        ("tables", "Use this tool to reserve a table.", "", Effect.CREATES),
    ],
)
def test_guess_effect(name, description, parameters, effect):
    assert guess_effect(name, description, tuple(parameters.split()), "POST") is effect


@pytest.mark.parametrize(
    ("name", "method", "effect"),
    [("book_table", "GET", Effect.CREATES), ("hook", "GET", None), ("check_list", "DELETE", None)],
)
def test_a_method_never_makes_a_read(name, method, effect):
    assert guess_effect(name, "", (), method) is effect


@table(
    """
    take_message
    logLead
    request-callback
    notify_staff
    capture_phone
    log_interaction
    reportEmergency
    Open Ticket
    hook: Emails the owner what the caller said.
    """,
    """
    get_ticket
    book_table
    cancel_callback
    send_ticket_sms
    send_sms: Texts the menu to the caller.
    find_slots: Call this before you take a message.
    """,
)
def test_takes_details(text, expected):
    name, _, description = text.partition(": ")
    assert takes_details(name, description) == expected


@table(
    """
    Hello!
    You answer the phone for a bakery. If asked, say that you are an assistant.
    Du bist die Stimme einer Bäckerei und nimmst Bestellungen an.
    Eres la voz de una panadería y tomas los pedidos.
    You greet Greek callers with "Καλημέρα" and then take the order in English.
    """,
    """
    Вы отвечаете на звонки пекарни. Вызовите book_table.
    あなたはパン屋の電話係です。注文を受けてください。
    Du svarar i telefon för ett bageri och ska inte lova att något finns.
    Jesteś głosem piekarni. Jeśli klient nie wie, czy chce chleb lub bułki, pomóż.
    """,
)
def test_is_understood(text, expected):
    assert is_understood(text) == expected


def test_a_sentence_knows_its_line_its_headings_and_its_introduction():
    prompt = (
        "# Tools\r\n## Old\r\n## **Booking**\r\n\r\nIf it is full:\r\n- Say sorry. Offer a Tuesday.\r\n\r\n"
        "This line is long enough to have been wrapped by an editor, and it\r\nmentions Tuesday. Tuesday!"
    )
    found = [
        (each.line, each.text[-17:], each.lead, each.headings) for each in sentences(prompt, ["tuesday"])
    ]
    assert found == [
        (6, "offer a tuesday.", "if it is full:", ("tools", "booking")),
        (8, "mentions tuesday.", "", ("tools", "booking")),
        (9, "tuesday!", "", ("tools", "booking")),
    ]


def test_no_pattern_is_given_an_endless_sentence():
    lengths = [len(each.text) for each in sentences("if it fails " * 1000, ["fail"])]
    assert 0 < max(lengths) <= LONGEST_SENTENCE


def lines_found(prompt):
    offer = transfer_offer(prompt)
    readers = (failure_rule, transfer_failure_rule, raw_error, reads_error_aloud, call_back_promise)
    lines = [*(read(prompt) for read in readers), offer and offer.line]
    return [line for line in lines if line] + [retry.line for retry in retries(prompt, TOOLS)]


def test_any_text_gives_lines_within_it_that_move_down_with_it():
    pieces = [
        *"if a tool fails|retry|0 times|twice|never|transfer you|to a human|we will call you back".split("|"),
        *'{{error}} { } " : . , ** ` # - 1. <a> </a> [x] → ß İ ² 語 book_table'.split(),
        *("\n", "\n", "\n\n", "\r\n", "\v", "\x00", "\x1c", "  ", "\ud800"),
    ]
    chance = random.Random(1)
    found = 0
    for _ in range(400):
        prompt = " ".join(chance.choices(pieces, k=chance.randrange(40)))
        lines = lines_found(prompt)
        assert all(1 <= line <= prompt.count("\n") + 1 for line in lines), prompt
        assert lines_found("\n\n" + prompt) == [line + 2 for line in lines], prompt
        assert {means_failure(prompt), counts_rounds(prompt), takes_details(prompt, prompt)} <= {True, False}
        assert guess_effect(prompt, prompt, (prompt,), "DELETE") is not Effect.READS
        found += len(lines)
    assert found > 100


@needs_shared
def test_the_samples_mostly_agree_with_their_model_labelled_facts():
    facts = json.loads((SHARED / "samples/exports-facts-retell-vapi.json").read_text(encoding="utf-8"))
    cases = list(verdicts(SHARED / "samples/exports", facts))
    assert [case for case in cases if case.label == "tool reads" and case.found and not case.labelled] == []
    right = sum(case.found and case.labelled for case in cases)
    assert right >= 0.95 * sum(case.found for case in cases)
    assert right >= 0.85 * sum(case.labelled for case in cases)
