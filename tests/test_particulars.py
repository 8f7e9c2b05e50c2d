import json
import random
import time
from datetime import UTC, datetime

import pytest

from watchdog.capture.particulars import particulars
from watchdog.core.backlog import Particulars
from watchdog.core.call import Caller, Message, Speaker, ToolExchange, Utterance

OURS, THEIRS, OTHER = "+12025550100", "+12025550142", "+12025550177"


def read(caller: Caller, country: str = "US") -> Particulars:
    return particulars(caller, country, {OURS})


def tool(name: str, arguments: object) -> Caller:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Caller(tools=(ToolExchange(name, text, None),))


def messages(*left: dict[str, object]) -> tuple[Message, ...]:
    return tuple(Message(datetime(2026, 1, 5, 9, at, tzinfo=UTC), json.dumps(m)) for at, m in enumerate(left))


def talk(*turns: str) -> tuple[Utterance, ...]:
    return tuple(
        Utterance(Speaker.CALLER if at % 2 else Speaker.AGENT, text) for at, text in enumerate(turns)
    )


def test_the_latest_message_wins_and_every_reason_is_kept() -> None:
    left = messages(
        {"name": "Jon Ray", "number": OTHER, "reason": "Toothache"},
        {"callerName": "John", "phone_number": 2025550142, "reason": "toothache since Monday."},
        {"name": "unknown", "number": "", "message": "Needs an invoice"},
    )
    caller = Caller(messages=left, variables={"customer_name": "Ann Lee"})
    assert read(caller) == Particulars("John", THEIRS, "toothache since Monday.; Needs an invoice")


@pytest.mark.parametrize(
    ("caller", "name"),
    [
        (tool("book", {"firstName": "Ann", "last_name": "Lee", "practitioner_name": "Bo Yu"}), "Ann Lee"),
        (tool("book", {"args": {"service": {"name": "Cut"}, "attendees": [{"name": "Zoë"}]}}), "Zoë"),
        (tool("book", {"name": "Ann Lee", "last_name": "Lee"}), "Ann Lee"),
        (tool("book", {"patient_name": "Tim Lee", "caller_name": "Ann Lee"}), "Ann Lee"),
        (tool("book", '{"name": "Ann Lee", "notes": "cut sho'), "Ann Lee"),
        (tool("book", "{'name': \"Ann O'Neil\"}"), "Ann O'Neil"),
        (tool("book", {"body": json.dumps({"name": "Ann\nLee\x1b"})}), "Ann Lee"),
        (tool("buchen", {"Vorname": "Jörg", "Name": "Weiß"}), "Jörg Weiß"),
        (tool("agendar", {"nombre": "Ana", "apellidos": "Ruiz Gil"}), "Ana Ruiz Gil"),
        (tool("rdv", {"prénom": "Léa", "nom": "Roux"}), "Léa Roux"),
        (tool("transfer_call", {"name": "Bo Yu", "caller_name": "Ann"}), "Ann"),
        (Caller(analysis={"First Name": "Ann", "Last name": "Lee"}), "Ann Lee"),
        (Caller(analysis={"Call outcome": '{"customer_name": "Ann"}'}), "Ann"),
        (Caller(variables={"first_name": "Ann"}, analysis={"name": "Ann Lee"}), "Ann Lee"),
        (Caller(variables={"name": "王伟"}), "王伟"),
        (tool("book", '{"name": "Ann L'), None),
        (tool("book", {"name": "Yoga", "class_name": "Yoga", "company_name": "Acme"}), None),
        (tool("get_practitioner", {"name": "Bo Yu"}), None),
        (tool("get_price", {"name": "Haircut"}), None),
        (tool("transfer_call", {"name": "Bo Yu", "contact_name": "Bo Yu"}), None),
        (Caller(variables={"customer": '{"name": "SMITH J"}', "agent_name": "Eve"}), None),
        (Caller(variables={"name": "Eve"}, transcript=talk("Hello, I'm Eve.")), None),
        *[
            (tool("book", {"name": blank}), None)
            for blank in ("Unknown", "N/A", "{{name}}", "string", "[removed]", "not provided", None, OTHER)
        ],
    ],
)
def test_name(caller: Caller, name: str | None) -> None:
    assert read(caller).name == name


@pytest.mark.parametrize(
    ("caller", "number"),
    [
        (tool("book", {"customerPhone": "(202) 555-0142"}), THEIRS),
        (tool("book", {"phone": OTHER, "callback_number": THEIRS}), THEIRS),
        (Caller(analysis={"Rückrufnummer": THEIRS}), THEIRS),
        (Caller(transcript=talk("Hi.", "Ring me on two oh two, five five five, oh one four two.")), THEIRS),
        (Caller(transcript=talk("What's the best number for you?", "202 555 0142")), THEIRS),
        (Caller(OTHER, talk("Hi.", "Call me on 202-555-0142"), variables={"user_phone": OTHER}), THEIRS),
        (Caller(transcript=talk("Hi.", "My account number is 202 555 0142")), None),
        (Caller(transcript=talk("Call us on 202 555 0142.", "Okay.")), None),
        (tool("book", {"phone": OURS, "order_number": "2025550142", "clinic_phone": OTHER}), None),
        (tool("book", {"phone": "555-0142"}), None),
        (tool("lookup_customer", {"phone": OTHER}), None),
        (tool("book", {"phone": "123-456-7890"}), None),
        (tool("book", '{"phone": "+1202555014'), None),
        (tool("transfer_call", {"phone_number": OTHER}), None),
        (Caller(variables={"phoneNumber": json.dumps({"number": OTHER, "name": "Desk"})}), None),
    ],
)
def test_given_number(caller: Caller, number: str | None) -> None:
    assert read(caller).given_number == number


def test_a_number_is_read_as_one_of_the_lines_country() -> None:
    assert read(tool("book", {"phone": "020 7946 0100"}), "GB").given_number == "+442079460100"


@pytest.mark.parametrize(
    ("caller", "reason"),
    [
        (tool("book", {"reason_for_visit": "Private lesson"}), "Private lesson"),
        (tool("create_ticket", {"description": "No heating"}), "No heating"),
        (Caller(analysis={"summary": "Ann rang.", "motivo de la llamada": "Factura"}), "Factura"),
        (Caller(variables={"message": "Workflow was started"}, analysis={"summary": "A leak."}), "A leak."),
        (
            Caller(transcript=talk("Hi.", "Hello? Are you there?", "Yes.", "My tap leaks.")),
            '"My tap leaks."',
        ),
        (Caller(transcript=talk("Hi.", "Hello?", "Hi.", "Yes, thank you. Bye.")), None),
        (tool("end_call", {"reason": "The caller said goodbye"}), None),
        (tool("skip_turn", {"reason": "The caller is thinking"}), None),
        (tool("transferCall", {"reason": "Asked for a person"}), None),
        (tool("send_sms", {"message": "Here is our address"}), None),
        (Caller(variables={"disconnection_reason": "user_hangup"}), None),
    ],
)
def test_reason(caller: Caller, reason: str | None) -> None:
    assert read(caller).reason == reason


def test_any_input_gives_short_printable_lines_and_invents_no_name() -> None:
    chance = random.Random(5)
    keys = "name first_name lastName customer phone reason summary data staff_name".split()
    pieces = [*keys, *"{}[]:,\"'\\ \n\x00\ud800é王", "Ann", "Lee " * 30, "202 555 0142", "{{x}}", "five "]

    def noise() -> str:
        return "".join(chance.choices(pieces, k=chance.randrange(6)))

    def arguments() -> str:
        text = json.dumps({key: noise() for key in chance.sample(keys, 3)}, ensure_ascii=False)
        return chance.choice([text, text[: chance.randrange(len(text))], noise() + text, noise()])

    named = 0
    for _ in range(400):
        left, handed, variable, analysed = arguments(), arguments(), noise(), arguments()
        found = read(
            Caller(
                transcript=talk(noise(), noise()),
                tools=(ToolExchange(chance.choice(["book", noise()]), handed, None),),
                variables={chance.choice(keys): variable},
                analysis={chance.choice(keys): analysed},
                messages=(Message(datetime(2026, 1, 5, tzinfo=UTC), left),),
            )
        )
        name, reason = found.name or "", found.reason or ""
        assert len(name) <= 80 and len(reason) <= 500 and (name + reason).isprintable()
        written = "".join((left, handed, variable, analysed)).replace("\\", "")
        assert all(word in written for word in name.removesuffix("...").replace("\\", "").split())
        named += bool(name)
    assert named > 100


@pytest.mark.parametrize("piece", ['"', '\\"', "{", '{"name":', "five ", "1", "x ", "call me "])
def test_long_text_is_read_quickly(piece: str) -> None:
    text = piece * 50_000
    started = time.process_time()
    read(Caller(None, talk(text, text), (ToolExchange(text, text, None),), {text: text}, {"name": text}))
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    ("number", "read_as", "aside"),
    [("555-5021", None, True), ("202 555 0142 ext 12", THEIRS, True), ("(202) 555-0142", THEIRS, False)],
)
def test_nothing_that_a_message_gave_is_dropped(number: str, read_as: str | None, aside: bool) -> None:
    told = read(Caller(messages=messages({"name": "Dave at Unit 4", "number": number, "reason": "A leak"})))
    assert told == Particulars("Dave at Unit 4", read_as, "A leak" + f" (number as given: {number})" * aside)
