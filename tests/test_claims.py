"""The sentences were written and labelled by a model."""

import time

import pytest

from watchdog.core.prose.claims import claims_booking, may_book, promises_call_back, surely_books


def labelled(yes: str, no: str) -> list[tuple[str, bool]]:
    return [(line.strip(), text is yes) for text in (yes, no) for line in text.strip().splitlines()]


CALL_BACKS = labelled(
    """
    Someone will call you back.
    I'll have the team ring you.
    We'll get back to you tomorrow.
    I can't book that, but Dr. Patel will give you a call before 5 p.m. today.
    No problem, a member of our team will be in touch shortly. Anything else?
    I'll pass this on and someone will reach out to you soon, is there anything else?
    I've asked the office to call you back.
    I'll make sure Sarah gets back to you.
    I'll pass your message to the team so they can call you back.
    You'll receive a call from us within the hour.
    You can expect a call back today.
    The owner will ring you today - what's your number?
    Don't worry, we will return your call.
    You'll hear back from us by Friday.
    Ein Kollege ruft Sie morgen zurück.
    Wir melden uns bei Ihnen.
    Un compañero le llamará mañana.
    Nos pondremos en contacto con usted.
    Un conseiller vous rappellera demain.
    """,
    """
    If you need anything else, just call us back.
    Would you like someone to call you?
    I can have someone call you back.
    Shall I say that someone will call you back?
    Nobody will call you back.
    We won't call you again.
    If anything changes we'll call you.
    We'll call you if a slot opens up.
    You'll receive a confirmation text shortly.
    We'll call you the day before as a reminder.
    We'll follow up by email.
    Your review is on Monday. We'll call you then.
    Sales will be in touch on WhatsApp.
    Just give me your number and a nurse will ring you.
    The technician will call you when he's on his way.
    The driver will give you a call 30 minutes before arriving.
    Let me look that up and I'll get right back to you.
    I'll check the calendar and get back to you.
    Okay, so you'll call back later.
    You'll need to check your policy and call back.
    I'll have to ask you to call back tomorrow.
    Great, I'll call you Sam.
    I'll contact the kitchen.
    Bitte rufen Sie uns morgen zurück.
    Bitte rufen Sie später zurück.
    Si hay cambios, le llamaremos.
    Je vous rappelle que nous fermons à midi.
    """,
)
BOOKINGS = labelled(
    """
    I've booked you in.
    You're all set for Tuesday at 3.
    Great news, your appointment with Dr. Lee on Monday, March 3rd at 2 p.m. is confirmed.
    Your appointment has been successfully scheduled. Anything else?
    I've gone ahead and scheduled your cleaning.
    You're booked for Friday, is there anything else I can do?
    I've made a reservation for four.
    I've got you down for tomorrow at nine.
    That's all booked for you.
    You're all set for Tuesday at 3. Would you like a text?
    Ihr Termin ist gebucht.
    Ich habe Sie für den 3. Mai eingetragen.
    Su cita ha sido agendada para el martes.
    Votre rendez-vous est confirmé.
    """,
    """
    I'll book that.
    You'll be all set in a tick.
    You're all set. Goodbye!
    Shall I get you booked in?
    So you're booked for Tuesday?
    I haven't booked anything yet.
    Your appointment is not confirmed.
    We have Tuesday at 3 free.
    We're fully booked on Monday.
    We are booked up until May.
    That slot is already booked.
    The 3 pm slot is booked.
    Sorry, that's booked.
    I can see you're booked for Tuesday.
    I found your appointment. You're scheduled for Monday at 2.
    Your next appointment is scheduled for Friday.
    Your appointment is scheduled for Friday.
    Once your appointment is booked, you'll get a text.
    Let me make sure your table is reserved.
    I've scheduled a callback for you.
    I've made a note on your appointment.
    I've confirmed your appointment is cancelled.
    Ihr Termin ist noch nicht gebucht.
    Der Termin ist leider schon reserviert.
    ¿Su cita está confirmada?
    Votre rendez-vous n'est pas confirmé.
    """,
)


@pytest.mark.parametrize(("said", "expected"), CALL_BACKS)
def test_promises_call_back(said: str, expected: bool) -> None:
    assert promises_call_back(said) is expected


@pytest.mark.parametrize(("said", "expected"), BOOKINGS)
def test_claims_booking(said: str, expected: bool) -> None:
    assert claims_booking(said) is expected


@pytest.mark.parametrize(
    ("names", "may", "surely"),
    [
        ("book_appointment createBooking make-reservation place_order enroll_class", True, True),
        ("termin_buchen agendar_cita schedule_appointment google_calendar_create_event", True, True),
        ("check_availability_and_book book_slot reserveTable", True, True),
        ("reschedule_appointment get_appointments cancel_booking confirm_booking order_status", True, False),
        ("n8n_webhook tool_1 send_booking_link add_appointment_note get_patient_appointments", True, False),
        ("add_item_to_order update_order get_schedule check_in crm_action calendar_tool", True, False),
        (
            "check_availability get_available_slots checkAppointmentAvailability get_current_time",
            False,
            False,
        ),
        ("search_knowledge_base faq lookup_customer find_patient_by_phone end_call", False, False),
    ],
)
def test_tool_names(names: str, may: bool, surely: bool) -> None:
    seen = {name: (may_book(name), surely_books(name)) for name in names.split()}
    assert seen == dict.fromkeys(names.split(), (may, surely))


@pytest.mark.parametrize(
    "piece", ["a", " ", "i'll have ", "will " * 100 + ". ", "table for " * 50 + ". ", "1. "]
)
def test_long_speeches_are_read_quickly(piece: str) -> None:
    said = piece * (100_000 // len(piece))
    started = time.process_time()
    assert not (promises_call_back(said) or claims_booking(said) or surely_books(said))
    assert time.process_time() - started < 2
