"""Where a prompt's failure path tells the caller to ring, and the ways of writing a number."""

import json
import random
import re

import pytest

from tests.support import SHARED, needs_shared
from watchdog.core.prose.referrals import Referral, referrals
from watchdog.core.prose.spoken_numbers import numbers_in
from watchdog.core.prose.wording import to_ascii
from watchdog.exports.read import read_paths

OURS = "2025550100"


def cases(block):
    """A case a line, in which ` // ` is a line break."""
    texts = [re.sub(" ?// ", "\n", line.strip()) for line in block.strip().splitlines()]
    spelt = [text.replace("<ours>", "202-555-0100").replace("<other>", "202-555-0199") for text in texts]
    return pytest.mark.parametrize("prompt", spelt)


def rung(prompt, variables=None, **options):
    return [each.digits or each.variable for each in referrals(prompt, variables or {}, **options)]


@cases("""
    If the booking fails, tell the caller to call <ours>.
    If the booking tool fails, ask them to call us back at <ours>.
    If the booking fails tell them to ring <ours>, then hang up.
    Tell them to phone <ours> if the calendar is down.
    If anything goes wrong, apologise and give them our number: <ours>.
    If you can't help, direct the caller to <ours>.
    If you are unable to complete the booking, have them call the office on <ours>.
    If you don't know the answer, refer them to the front desk at <ours>.
    For anything you cannot handle, the caller can reach us at <ours>.
    If the transfer fails, say "Sorry, please dial <ours>."
    If nobody answers the transfer, suggest calling <ours>.
    If the transfer goes to voicemail or fails, ask them to try <ours>.
    When book_visit returns an error, say: "I'm sorry. Please give us a call at <ours>."
    On error: "We can be reached at <ours>."
    On tool failure -> provide the office number (<ours>).
    | Tool timeout | Ask the caller to call <ours> |
    Say "I'm having trouble with our diary. Please call <ours>."
    If the system is unavailable, say "Our office number is <ours>."
    If the booking fails, do not retry. Instead, tell them to call <ours>.
    If the booking fails, don't guess; ask them to call <ours>.
    If the booking fails, apologise. Keep it short. Then ask them to call <ours>.
    If the booking fails, apologise. // Tell them to call <ours>.
    If the booking fails, ask them to call us back. The number is <ours>.
    If the booking fails, ask them to call back and give them this number: <ours>.
    If the booking fails, tell them to call: // <ours>
    If the booking fails, offer to take a message. If they decline, give them <ours>.
    If the booking fails, retry once. If it still doesn't work, tell them to call <ours>.
    If the booking succeeds, confirm it. Otherwise, ask them to call <ours>.
    If the booking succeeds, confirm it; if it fails, ask them to call <ours>.
    If a tool fails: // - Apologise. // - Ask the caller to ring the office. // - Number: <ours>
    If a tool fails: // 1. Apologise // 2. If it is urgent, give them <ours> // 3. Hang up
    - If the booking fails: //   - Say: //     "Please call <ours>."
    - If the booking fails, apologise. // - Then ask them to call <ours>.
    If the lookup fails, say this: // // "Sorry about that. Please call <ours>."
    ## Error handling // Apologise and ask the caller to call <ours>.
    ## If the booking fails // // Stay calm. // // Give the caller <ours>.
    ## Fallback // - Say "Please call us on <ours>."
    Fallback: tell the caller to call <ours>.
    **If the API is down**, tell the caller to **call <ours>**.
    If the calendar is down, tell them we can't book right now and to call <ours>.
    If the tool fails, say "Feel free to call us at <ours>."
    If the tool fails, tell them they'll need to call <ours>.
    If the tool fails, call 911 for emergencies, or ask them to call <ours>.
    If the tool fails, tell them to call <ours>. In a crisis they should call the lifeline at <other>.
    If the tool fails, tell them to call <ours> and quote ticket 4471902238.
    If the tool fails, tell them to call our emergency line at <ours>.
    If all else fails, give out <ours>.
    If you run into any issues, tell them to call or text us at <ours>.
    If booking doesn't work, say "Sorry, I can't book that. Please call <ours>. Goodbye."
    If the tool fails, say "You can call us anytime on <ours>."
    If the tool fails, tell the caller that the best number to call is <ours>.
    If the tool fails, say the office number is <ours>.
    If the tool fails, offer to transfer them, or tell them to call <ours>.
    If the tool fails, tell them to call Dr. Okafor's office at <ours>.
    If the tool fails, ask them to email help@example.com or call <ours>.
    If the tool fails, ask them to call back // on <ours>.
    You are the receptionist of a pharmacy. If the refill fails, tell them to call the pharmacy at <ours>.
    Wenn die Buchung fehlschlägt, sage: "Bitte rufen Sie uns unter <ours> an."
    Si la herramienta falla, pide al cliente que llame al <ours>.
    Si la réservation échoue, demandez au client d'appeler le <ours>.
    Se la prenotazione fallisce, invita a chiamare il <ours>.
    Se a ferramenta falhar, peça para ligar para <ours>.
    Als de boeking mislukt, vraag de klant te bellen naar <ours>.
""")
def test_a_number_on_a_failure_path(prompt):
    assert rung(prompt) == [OURS]


@cases("""
    Phone: <ours> // If the booking fails, ask them to call our main number.
    Our phone number is <ours>. // // If the tool fails, tell them to ring the office directly.
    If the tool fails, suggest calling the clinic. // ## Details // - Fax: <other> // - Phone: <ours>
    Main line: <ours> // Billing: <other> // If the tool fails, give them the office number.
    Main line: <other> // Billing: <ours> // If the payment tool fails, tell them to call the billing team.
    Office: <ours>, emergency line: <other> // If the tool fails, ask them to call the office.
    Front desk: <ours> // Poison control: <other> // If you can't help, have them call the front desk.
    Phone: <ours> // If the tool fails, say "Please call us directly."
    Tel: <ours> // Read numbers like this, e.g. <other>. // If the tool fails, ask them to call the shop.
    Phone: <ours> // If the tool fails, ask them to call us back on our main line.
""")
def test_a_number_listed_elsewhere(prompt):
    assert rung(prompt) == [OURS]


@cases("""
    If the booking fails, ask them to call us back.
    If the booking fails, apologise and ask the caller to call back later.
    If the system is down, say "Please try calling again in a few minutes."
    If there is a technical problem, tell them to try calling again.
    If a tool errors, suggest they call back.
    If a tool errors, ask them to leave a message or call back later.
    If a tool errors, ask them to hang up and call again.
    If the transfer fails, ask them to give us a call back.
    If you cannot help, politely ask the customer to ring back another time.
    If the tool fails, say "Our diary is down. Feel free to call back later."
    If the tool fails, tell them to call the office.
    If the tool fails, say "Sorry, could you call back in ten minutes?"
    If the tool fails, ask them to call this number again.
    If the tool fails, ask the caller to: // - wait a little // - call back
    Phone: <ours> // If the booking fails, ask them to call back.
    If the booking fails, ask them to call back. // // Our fax is <other>.
    Bei einem Fehler sage: "Bitte rufen Sie später noch einmal an."
    Si hay un error, di: "Vuelva a llamar más tarde."
    En cas d'erreur, demandez de rappeler plus tard.
    In caso di errore, chiedi di richiamare più tardi.
""")
def test_a_bare_call_us_back(prompt):
    assert rung(prompt) == [None]


@cases("""
    Our phone number is <ours>.
    To cancel, callers should call <ours>.
    If they ask for our number, give them <ours>.
    If no slots are available, ask them to call back next week.
    If the caller is silent, ask them to call back.
    If the booking fails, take a message. Our phone number is <ours>.
    If the booking fails, take a message. // Office phone: <ours>
    If the booking fails, take a message. For billing, tell them to call <ours>.
    If the booking fails, take a message. If they want a refund, tell them to call <ours>.
    If the booking fails, take a message. // // Tell new patients to call <ours>.
    If the booking fails, take a message. Customers can call us at <ours>.
    If the booking fails, take a message. Otherwise, tell them to call <ours> with any changes.
    - If the booking fails, take a message. // - Give callers the number <ours> on request.
    If a tool fails: // - Take a message. // // Refunds: tell them to call <ours>.
    ## Errors // Take a message. // ## Closing // Say "Call us at <ours>."
    ## Error handling // - If the caller is rude, ask them to call back when calm.
    If the booking succeeds, tell them to call <ours> for changes; if it fails, take a message.
    After booking, say "If anything goes wrong, call us at <ours>."
    If their boiler fails, tell them to call <ours>.
    If the caller reports an error on their bill, tell them to call <ours>.
    If verification fails, ask them to call back with their policy to hand.
    If there is no error, tell them to call <ours> to pay.
    If you can't help, tell them to call 911.
    If you can't help, tell them to call nine one one.
    If you can't help, give them the crisis line: <other>.
    If you can't help, tell them to call Poison Control at <other>.
    If you can't help, tell them to call <other> (poison control).
    If the lookup fails, tell them to call their insurer on <other>.
    If the lookup fails, tell them to call the pharmacy at <other>.
    If the payment fails, ask them to call their bank.
    If the lookup fails, give them ticket number 4471902238.
    If the lookup fails, read the order number 4471902238.
    If the lookup fails, use 0000000000 as the phone number.
    If the lookup fails, call find_caller with <ours>.
    If the lookup fails, call the tool again with the phone <ours>.
    If the lookup fails, read their number back, e.g. <ours>.
    If the booking fails, transfer the call to <ours>.
    If the booking fails, offer to transfer them to <ours>.
    If the booking fails, call transfer_call to reach <ours>.
    If the booking fails, say we will call them back at {{user_number}}.
    If the booking fails, call back on {{customer.number}}.
    If the booking fails, say "We will call you back."
    If the booking fails, say "We'll call back shortly."
    If the booking fails, tell them someone will call back.
    If the booking fails, tell them the team has the message and they will call back.
    If the booking fails, offer a call back.
    If the booking fails, offer to call back later.
    If the booking fails, ask them for the best number to call back.
    If the booking fails, ask for their call back number.
    If the booking fails, have the office call back.
    If the booking fails, try calling again.
    If the tool fails, call it again.
    If the tool fails, you can call again once.
    If the tool fails, ask them to try again.
    If the tool fails, never tell the caller to call back.
    If the tool fails, do not ask them to call <ours>.
    If the tool fails, take a message instead of asking them to call back.
    If the tool fails, take a message so they don't have to call back.
    Never: // - Tell callers to call back when a tool fails.
    If the tool fails, take a message and say "Feel free to call us again."
    If the tool fails, take a message. Say "Call us anytime if you need anything else."
    If the tool fails, say "Thanks for calling us."
    If the tool fails, ask them to contact us by email.
    If the tool fails and they offer to call back, take a message anyway.
    If nobody answers, leave a message asking them to call us back at <ours>.
    If the call fails and you reach voicemail, say "Please call us back at <ours>."
    North office: <ours> // South office: <other> // If the tool fails, tell them to call the office.
    If the tool fails, tell them to call the billing department.
    If the tool fails, there is no need for them to call back.
    If the tool fails, tell them not to call back.
    If the tool fails, say "Let me have the front desk call back."
    If the tool fails, ask "Is <ours> the best number to reach you?"
    If the tool fails, call <other> using the transfer_call tool.
    If the tool fails, provide 555-555-5555 as the default phone value.
    If the tool fails, offer a refund of 1000000 points.
    If the tool fails, take a message. // Thank the caller and invite them to call again.
    If the tool fails, take a message. // Say numbers slowly: "call two oh two, five five five, oh one oh oh".
    If you don't know the caller's name, ask for it. Tell them to call <ours> to reschedule.
    If you can't help, tell them to call the flood relief hotline at <other>.
    If no one is available on that date, ask them to call back next month.
    Tell them that if anything goes wrong they can call us at <ours>.
    Remind them to call <ours> if they have any problems with the booking.
    Bad example: "The system is down, please call back later."
    Telling callers to call back when a tool fails is not allowed.
    ## Voicemail // If there is no answer, say "Please call us back at <ours>."
    Bei einem Fehler sage: "Wir rufen Sie morgen zurück."
    En cas d'erreur, dites: "Nous allons vous rappeler demain."
""")
def test_near_misses(prompt):
    assert rung(prompt) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sorry, that didn't work. Please call 202 555 0100.", [OURS]),
        ("Try calling again later.", [None]),
        ("Call back in five minutes.", [None]),
        ("Sorry about that. Our number is 202 555 0100.", [OURS]),
        ("Call 202 555 0100 or 202 555 0199.", [OURS, "2025550199"]),
        ("Sorry, I'll have someone call you back.", []),
        ("Let me try that again.", []),
        ("I've taken a note. Feel free to call us again.", []),
    ],
)
def test_text_known_to_be_a_failure_path_needs_no_condition(text, expected):
    assert rung(text, on_failure=True) == expected


@pytest.mark.parametrize(
    ("written", "variables", "expected"),
    [
        ("{{office_phone}}", {"office_phone": "+1 (202) 555-0100"}, ["+12025550100"]),
        ("{{ officePhone }}", {"officePhone": "two oh two, five five five, oh one oh oh"}, [OURS]),
        ("{desk}", {"desk": OURS}, [OURS]),
        ("{{Office_Phone}}", {}, ["Office_Phone"]),
        ("{{office_phone}}", {"office_phone": ""}, ["office_phone"]),
        ("{{phoneNumber.number}}", {}, ["phoneNumber.number"]),
        ("us at {{hq}}", {}, ["hq"]),
        ("us at [PHONE NUMBER]", {}, ["PHONE NUMBER"]),
        ("back at {{opening_time}}", {}, [None]),
        ('{{ desk | default: "202-555-0100" }}', {}, [OURS]),
        ("{{ desk | default: '202-555-0199' }}", {"desk": OURS}, [OURS]),
        ("{{desk}}.\n\n{{desk}} = 202-555-0100", {}, [OURS]),
        ("{{desk}}.\n\n- `desk`: (202) 555-0100", {}, [OURS]),
        ('{{desk}}.\n{% assign desk = "2025550100" %}', {}, [OURS]),
        ("{{user_number}}", {"user_number": OURS}, []),
        ("{{poison_control_phone}}", {}, []),
        ("{{customer_service_number}}", {}, ["customer_service_number"]),
    ],
)
def test_variables(written, variables, expected):
    assert rung(f"If the booking fails, tell them to call {written}", variables) == expected


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("call 202-555-0100 during office hours", [True]),
        ("call back tomorrow morning", [True]),
        ("call us when we open", [True]),
        ("call back during our normal business hours", [True]),
        ("call 202-555-0100, 9 to 5", [True]),
        ("call the office between nine and five", [True]),
        ("call 202-555-0100 on weekdays or 202-555-0199 at night", [True, False]),
        ("call back later", [False]),
        ("call 202-555-0100 outside office hours", [False]),
        ("call back in a few hours", [False]),
    ],
)
def test_whether_staff_will_be_in(advice, expected):
    found = referrals(f"If the booking fails during office hours, ask them to {advice}.", {})
    assert [each.in_open_hours for each in found] == expected


def test_lines_count_from_one_past_a_number_that_spans_two():
    prompt = (
        "Be kind.\r\nIf the booking fails, tell them to call two oh two,\r\nfive five five, oh one oh oh.\r\n"
        "\r\nIf the transfer fails, ask them to call back tomorrow."
    )
    assert referrals(prompt, {}) == (Referral(2, OURS, None, False), Referral(5, None, None, True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(202) 555-0100", OURS),
        ("202.555.0100 24 hours a day", OURS),
        ("202-555-0100 one more time", OURS),
        ("202-555-0100 ext. 12", OURS),
        ("2-0-2, 5-5-5, 0-1-0-0", OURS),
        ("202-555-0100, 202-555-0199", f"{OURS} 2025550199"),
        ("1. 202-555-0100\n2. 555-0199", f"{OURS} 5550199"),
        ("+44 (0)20 7946 0100", "+442079460100"),
        ("020 7946 0100, 9am to 5pm", "02079460100"),
        ("01 99 00 12 34", "0199001234"),
        ("030/23125 100", "03023125100"),
        ("1-800-555-HELP", "18005554357"),
        ("two oh two, five five five, zero one hundred", OURS),
        ("Two Zero Two... Five Five Five... Zero One Zero Zero", OURS),
        ('two oh two <break time="0.3s"/> triple five <break time="0.3s"/> oh one double oh', OURS),
        ("two oh two 555 0100", OURS),
        ("plus one, two oh two, double five five, oh one thirty-four", "+12025550134"),
        ("one eight hundred five five five zero one sixteen", "18005550116"),
        ("two hundred and two, five fifty-five, oh one twenty", "2025550120"),
        ("null drei null, zwo drei eins zwei fünf, eins null null um acht", "03023125100"),
        ("dos cero dos, cinco cinco cinco, cero uno cero cero", OURS),
        ("deux zéro deux, cinq cinq cinq, zéro un zéro zéro", OURS),
        ("due zero due, cinque cinque cinque, zero uno zero zero", OURS),
        ("dois zero dois, cinco cinco cinco, zero um zero zero", OURS),
        ("twee nul twee, vijf vijf vijf, nul een nul nul", OURS),
        ("nine one one", ""),
        ("2031-04-17", ""),
        ("4242 4242 4242 4242", ""),
    ],
)
def test_ways_of_writing_a_number(text, expected):
    assert [each.digits for each in numbers_in(to_ascii(text))] == expected.split()


WORDS = "zero one two three four five six seven eight nine".split()
TENS = dict(zip("23456789", "twenty thirty forty fifty sixty seventy eighty ninety".split(), strict=True))


def in_words(group, chance):
    first, rest = group[0], group[1:]
    word = chance.choice(["zero", "oh"]) if first == "0" else WORDS[int(first)]
    if first != "0" and rest == "00":
        return f"{word} hundred"
    if rest[:1] == first and chance.random() < 0.5:
        word, rest = f"double {word}", rest[1:]
    elif first in TENS and rest[:1] not in ("", "0") and chance.random() < 0.3:
        word, rest = f"{TENS[first]}-{WORDS[int(rest[0])]}", rest[1:]
    return f"{word} {in_words(rest, chance)}" if rest else word


def test_a_random_number_written_in_a_random_way_is_read_back():
    chance = random.Random(4)
    for _ in range(500):
        plus, opening, sizes = chance.choice(
            [("", "2", (3, 3, 4)), ("+", "12", (1, 3, 3, 4)), ("", "0", (3, 4, 4)), ("+", "44", (2, 4, 3, 3))]
        )
        digits = opening + "".join(chance.choices("001234556789", k=sum(sizes) - len(opening)))
        groups = [digits[sum(sizes[:index]) :][:size] for index, size in enumerate(sizes)]
        if chance.random() < 0.5:
            written = plus + chance.choice(["", " ", "-", ".", " - ", ", "]).join(groups)
        else:
            pause = chance.choice([" ", ", ", " \N{EM DASH} ", "... ", ". ", ",\n"])
            written = plus.replace("+", "plus ") + pause.join(in_words(group, chance) for group in groups)
        ending = chance.choice([".", " instead.", ", then hang up.", "\n2. Say goodbye."])
        assert rung(f"If the booking fails, tell them to call {written}{ending}") == [plus + digits], written


@pytest.mark.parametrize("piece", ["one ", "1", "{{", "@7# ", "if it fails call us ", '"', "\n", "+("])
def test_odd_text_is_read_without_an_error(piece):
    assert all(each.digits is None for each in referrals(piece * 2000, {}, on_failure=True))


@needs_shared
def test_the_samples_agree_with_their_model_labelled_facts():
    facts = json.loads((SHARED / "samples/exports-facts-retell-vapi.json").read_text(encoding="utf-8"))
    for name, about in facts["files"].items():
        agents = read_paths([SHARED / "samples/exports" / name]).agents
        found = {each for agent in agents for text in agent.prompts for each in rung(text.words)}
        labels = about.get("model_labelled") or {}
        told = labels.get("numbers_caller_is_told_to_ring") or []
        own = [each["as_written"] for each in told if each["what"].startswith("own")]
        assert found - {None} == {number.digits for each in own for number in numbers_in(each)}, name
        assert None not in found or labels["says_call_us_back_without_number"] == "prompt", name


def test_the_sentence_is_kept_to_be_quoted():
    prompt = "Be brief.\n- If the **CRM** fails, ask them to call 202-555-0100 or {{office}}. Then hang up."
    assert {each.says for each in referrals(prompt, {"office": OURS})} == {
        "If the CRM fails, ask them to call 2025550100 or {{office}}."
    }
