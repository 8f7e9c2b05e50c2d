"""Which keys hold a caller's name, number or reason. A key with any word that we do not know holds none."""

from enum import Enum, auto

from watchdog.capture.fields import Field
from watchdog.core.prose.wording import Wording, any_of


class Holds(Enum):
    NAME = auto()
    FIRST_NAME = auto()
    LAST_NAME = auto()
    CALL_BACK_NUMBER = auto()
    NUMBER = auto()
    REASON = auto()
    NOTE = auto()  # may serve as a reason where there is no other


_CALLER = "callers?, anrufer, llamante, appelant"
_PERSON = any_of(
    _CALLER,
    """
    customer, patient, client, user, contact, lead, guest, attendees?, invitee
    prospect, person, member, tenant
    kunden?, patienten, kontakt, gast, cliente, paciente, usuario, contacto
    """,
)
_FILLER = any_of(
    "s, of, the, for, your, their, new, collected, extracted, confirmed, de, del, du, des, la, l, d"
)
_OWNER = Wording(_PERSON)
_IS_CALLER = Wording(_CALLER)
_SOMEBODY_ELSE = Wording(r"""
    practitioner, doctor, provider, staff, employee, stylist, therapist, technician, agent, assistant, service
    class, company, business, clinic, mitarbeiter\w*, dienstleistung, empresa
""")
_HOLDER = any_of("""
    args, arguments, param(?:eter)?s, data, body, payload, input, request, fields, details, info, information
    properties, booking, appointment, reservation, order, message, call
    callback, structured, custom, analysis
    result, responses, values, name, new
""")
_WRAPPER = Wording(f"^(?:(?:{_PERSON}|{_HOLDER})(?: |$)){{1,4}}$")
_PHONE = any_of("""
    (?:tele)?phone(?: ?(?:number|no|num))?, (?:mobile|cell)(?: ?phone)?(?: number)?, tel, telefon(?: ?nummer)?
    rufnummer, handy(?:nummer)?, (?:numero )?(?:telefono|telephone|movil|celular|portable)
""")
_KEYS = {
    holds: Wording(f"^{any_of(keys)}$")
    for holds, keys in {
        Holds.NAME: "(?:full ?)?name, (?:kunden|patienten|customer|caller)name, nombre completo, nom complet",
        Holds.FIRST_NAME: "(?:first|given|fore|f) ?name, vorname, nombre, prenom",
        Holds.LAST_NAME: "(?:last|family|sur|l) ?name, nachname, familienname, apellidos?, nom(?: famille)?",
        Holds.CALL_BACK_NUMBER: f"""
            (?:call ?back|best|preferred|alternate|alternative|return)(?: call ?back)? (?:{_PHONE}|number)
            rue?ckruf ?nummer, numero rappel
        """,
        Holds.NUMBER: _PHONE,
        Holds.REASON: """
            (?:(?:call|visit|appointment|booking|call ?back) )?(?:reason|purpose)(?: (?:call|calling|visit))?
            (?:issue|problem|job)(?: description)?, (?:chief )?complaint
            [ei]nquiry, anliegen, (?:anruf)?grund
            (?:motivo|razon)(?: (?:llamada|consulta|cita))?, (?:motif|raison|objet)(?: appel)?
        """,
        Holds.NOTE: """
            message(?: (?:text|body|content))?, notes?, details, description, request, summary, topic, subject
            nachricht, notiz, mensaje, notas?, asunto, demande
        """,
    }.items()
}
_IGNORED = Wording(_PERSON, _FILLER)


def holds(field: Field, *, in_message: bool = False) -> Holds | None:
    if not all(_WRAPPER.search(parent) for parent in field.parents):
        return None
    key = " ".join(_IGNORED.removed_from(field.key).replace("#", " ").split())
    if key in ("number", "numero", "nummer"):
        # A "customer number" is as often an account's, and a bare "number" anything at all.
        is_phone = in_message or "contact" in field.key or is_callers(field)
        return Holds.NUMBER if is_phone else None
    if in_message and field.key in ("caller", "customer", "patient"):
        return Holds.NAME
    return next((kind for kind, wording in _KEYS.items() if wording.search(key)), None)


def has_owner(field: Field) -> bool:
    """Whether it says whose it is, as `patient_name` does and `name` does not."""
    return _OWNER.occurs_in(field.key, *field.parents) or field.key.startswith(("kunden", "patienten"))


def is_callers(field: Field) -> bool:
    """As opposed to a patient's, for whom somebody else may be ringing."""
    return _IS_CALLER.occurs_in(field.key, *field.parents)


def is_somebody_elses(*keys: str) -> bool:
    return _SOMEBODY_ELSE.occurs_in(*keys)
