"""What a tool does, going by its name, its description and the names of its parameters."""

import re
from itertools import pairwise

from watchdog.core.prose.sentences import LONGEST_SENTENCE
from watchdog.core.prose.wording import Wording, any_of, flatten, name_words
from watchdog.core.tool import Effect

_VERBS_BY_EFFECT = {
    Effect.READS: """
        get check list lookup look find search fetch query retrieve read calculate compute estimate identify
        view show load count compare convert describe browse recommend suggest validate verify answer track
        locate is has prufe prufen suche suchen pruft holt hole finde abrufen buscar busca consultar consulta
        obtener obtiene verificar verifica listar comprobar chercher rechercher verifier obtenir cerca
        controlla trova leggi obter zoek controleer
    """,
    Effect.SETS: """
        update set cancel delete remove reschedule modify change edit move mark upsert unsubscribe disable
        enable clear close reset assign tag patch
        stornieren storniere absagen verschieben andern aktualisiert cancelar cancela actualizar modificar
        eliminar reagendar reprogramar annuler modifier supprimer annulla cancella modifica sposta aggiorna
        atualizar remarcar annuleer wijzig verzet
    """,
    Effect.CREATES: """
        book create send add submit place make schedule reserve register log record save store capture insert
        append post charge pay refund order notify alert email text sms leave take flag open file request
        enroll purchase buy issue raise report dispatch invite push write
        buchen buche bucht erstellen erstelle erstellt senden sende sendet speichern speichert erfasst
        protokolliert anlegen crear crea agendar agenda reservar enviar envia registrar registra guardar
        guarda creer reserver envoyer enregistrer prenota invia salva criar marcar salvar boek maak stuur
        verstuur
    """,
}
_VERBS = {verb: effect for effect, verbs in _VERBS_BY_EFFECT.items() for verb in verbs.split()}
# Verbs that are as often the thing looked up: `get_order`, `order_status`.
_ALSO_NOUNS = frozenset(
    """
    order schedule record log email text sms refund charge request report issue file store place post open
    alert purchase tag change update set pay flag leave agenda close move
    """.split()
)
_ONLY_AS_FIRST_WORD = frozenset("is has count view track answer".split())
_JOINS = frozenset("and or then n und y e et ou".split())
_ABOUT_A_THING = frozenset("status history availability hours policy info details slots".split())
# They write, but whether a repeat does harm is anyone's guess.
_OTHER_WRITES = frozenset(
    """
    confirm process transfer escalate hold lock apply redeem start trigger sync manage handle
    generate collect qualify execute complete finalize approve signup subscribe forward
    """.split()
)

_WRITES_DESPITE_ITS_VERB = Wording(r"""
    check (?:\w+ )?(?:in|out)(?! (?:time|date|stock|network)), otp, pin
    (?:verify|validate) (?:\w+ )?(?:code|payment|card)
""")
# As often asks the caller for them, and stores the answer.
_GETS_FROM_THE_CALLER = Wording(r"""
    get (?:user|caller|lead) (?:data|details|info|information|name|email|input)
""")
_KEEPS_ONE_COPY = Wording(r"""
    (?:get|find|lookup|update) or create, create or (?:get|find|update)
    (?:add|save|store|record) (?:\w+ )?(?:tags?|preferences?|settings?|state|dnc|do not call)
""")
_STATE_OF_A_THING = Wording(r"""
    ^(?:order|refund|booking|appointment|ticket|claim|account|delivery|payment) (?:status|history)$
    ^(?:(?:business|opening|office|store) hours|(?:calendar )?availability(?: checker)?)$
""")
_SETS_UP = Wording(r"^set (?:up )?(?:an? )?(?:appointment|meeting|reminder|call ?back)(?! status)")
_IDEMPOTENT = Wording(r"(?<!not )(?<!non-)idempoten\w+, upserts?, creates? or updates?")
_COMMITS = any_of("confirm, book, create, reserve, commit, submit, save, send, cancel, hold")
_WRITE_SWITCH = Wording(rf"""
    ^(?:should |do |auto |is )?{_COMMITS}(?:ed)?(?: (?:now|it|booking|appointment|slot|sms|email|if \w+))?$
    ^(?:action|operation|dry run|new status|bestae?tig\w+|confirmar|conferma|confirmer)$
""")

# When to call a tool says nothing of what it does: "use this before booking".
_OCCASION = Wording(r"""
    (?:before|after|prior to|so that|so you|in order to|do not|does not|don't|doesn't|never|without)[^.;]*
    (?:when|whenever|if|once) (?:the |a )?(?:caller|user|customer|client|patient|someone|they)[^.,;]*
    [a-z]+_[a-z_]+
""")
_WRITE = any_of("""
    book, create, send, submit, reserve, register, save, store, insert, add, update, cancel, delete
    reschedule, modify, log, record, charge, mark, hold, lock, notify, confirm, capture, collect, schedule
    place, write, text, email
""")
_DESCRIBES_A_WRITE = Wording(rf"""
    (?:^|(?<=[.;:] )|(?:also|will|it|then|to|can|automatically) ){_WRITE}s? (?!(?:is|id|of|number|address)\b)
    (?:and|or) {_WRITE}s? (?:an?|the|it|them|one|new|their|appointments?), books, creates, sends, saves
    reserves, notifies, (?:creating|saving|sending|reserving|adding) (?:an?|the|it|one), and booking
    (?<=,\s){_WRITE} (?:an?|the|it|them|one)
    (?:is|be|gets|was) (?:booked|created|made|saved|sent|reserved|recorded|logged|stored)
    requests a call ?-?back, bucht, erstellt, speichert, guarda, crea, prenota
""")
_READS_OR_WRITES = Wording(rf"""
    (?:check|find|look|search|get)\w* ... (?:and|or|and/or) {_WRITE}s?(?= an? | the| it| one| app|\W*$)
""")
_OPENING = re.compile(
    r"(?:(?:use|call|trigger|invoke) )?(?:(?:this|it|the) )?(?:(?:tool|function|endpoint) )?"
    r"(?:is )?(?:used )?(?:to |will )?"
)
_PLUMBING = Wording(r"""
    ^\w+ (?:an? |the )?(?:\w+ )?(?:request|query|question|json|data|sure|call|api|http|hours|status)
""")
_OCCASION_FIRST = re.compile(r"(?:when|if|once|after) [^.,]+, ")


def guess_effect(
    name: str, description: str, parameters: tuple[str, ...], method: str | None
) -> Effect | None:
    """None when unsure. READS only where nothing hints at a write, as a read is safe to cut short."""
    words = name_words(name[:LONGEST_SENTENCE])
    about = flatten(description[: 4 * LONGEST_SENTENCE])
    fields = [" ".join(name_words(parameter[:LONGEST_SENTENCE])) for parameter in parameters]
    verb = (method or "").upper()
    effect = _by_name(words) or _by_description(about)
    if effect is Effect.CREATES and _IDEMPOTENT.occurs_in(about, *fields):
        return Effect.SETS
    if effect is not Effect.READS:
        return effect or {"PUT": Effect.SETS, "DELETE": Effect.SETS}.get(verb)
    title = " ".join(words)
    may_write = (
        verb in ("PUT", "PATCH", "DELETE")
        or _WRITES_DESPITE_ITS_VERB.occurs_in(title)
        or _WRITE_SWITCH.occurs_in(*fields)
        or _DESCRIBES_A_WRITE.occurs_in(_OCCASION.removed_from(about))
        or _READS_OR_WRITES.occurs_in(about)
        or _by_description(about) in (Effect.SETS, Effect.CREATES)
        or (_GETS_FROM_THE_CALLER.occurs_in(title) and verb != "GET" and not about)
        or any(_is_write(word) for word in words)
    )
    return None if may_write else Effect.READS


def _is_write(word: str) -> bool:
    return word not in _ALSO_NOUNS and (
        word in _OTHER_WRITES or _VERBS.get(word, Effect.READS) is not Effect.READS
    )


def _by_name(words: list[str]) -> Effect | None:
    title = " ".join(words)
    if _SETS_UP.search(title):
        return Effect.CREATES
    if _KEEPS_ONE_COPY.search(title):
        return Effect.SETS
    if _STATE_OF_A_THING.search(title):
        return Effect.READS
    verb = _main_verb(words)
    if verb is None:
        return None
    further = (word for join, word in pairwise(words) if join in _JOINS and word in _VERBS)
    effects = {_VERBS[each] for each in (verb, *further)}
    return next(effect for effect in (Effect.CREATES, Effect.SETS, Effect.READS) if effect in effects)


def _main_verb(words: list[str]) -> str | None:
    """Of `book_table`, `crm_book_table` or `table_book`."""
    if not words:
        return None
    first, last = words[0], words[-1]
    if first in _VERBS and first not in _ALSO_NOUNS:
        return first
    later = [word for word in words[1:] if word in _VERBS and word not in _ALSO_NOUNS | _ONLY_AS_FIRST_WORD]
    if first in _ALSO_NOUNS and last not in later:
        is_a_noun = last in _ABOUT_A_THING and first not in ("update", "set")
        return first if len(words) > 1 and not is_a_noun else None
    return later[0] if later else None


def _by_description(about: str) -> Effect | None:
    """By the verb that it opens with."""
    for opening in (_OCCASION_FIRST, _OPENING):
        if match := opening.match(about):
            about = about[match.end() :]
    first = about.partition(" ")[0].strip(".,:")
    stems = (first, first.removesuffix("s"), first.removesuffix("es"), first.replace("ies", "y"))
    if first in ("returns", "return", "provides"):
        return Effect.READS
    effect = next((_VERBS[stem] for stem in stems if stem in _VERBS and stem not in ("is", "has")), None)
    # Any tool can be said to send a request or make a call.
    return None if effect is Effect.CREATES and _PLUMBING.search(about) else effect


_DETAILS = any_of("""
    messages?, leads?, call ?-?backs?, tickets?, voice ?mails?, [ei]nquiry, intake, complaint, case
    follow ?-?up, contact, details, info, information, notes?, request, summary, nachricht, mensaje, messaggio
""")
_TAKE = any_of("""
    take, leave, log, save, capture, record, create, submit, open, file, raise, request, schedule, flag, store
    add, collect, relay, forward, new, register
""")
_STAFF = r"(?:staff|team|owner|manager|office|admin|human|doctor|agent|sales|support|slack|crm|business)"
_TAKES_DETAILS = Wording(rf"""
    {_TAKE}s? ... {_DETAILS}
    (?:notif(?:y|ies)|alerts?|e-?mails?|pages?|(?:send|pass|post)\w* ... to) ... {_STAFF}
    (?:call ?-?back|contact) request, lead capture
    (?:capture|collect|save)s? ... (?:e-?mail|phone|number), (?:log|record|save)s? ... (?:interaction|outcome)
    (?:log|save) call, (?:handle|report|flag)s? ... emergency
""")
_TO_THE_CALLER = Wording("sms, text, link, confirmation")
_NAMED_FOR_DETAILS = Wording(r"""
    call ?back, leads?, tickets?, voicemail(?! detect\w+), notify, notification, escalat\w+, intake
    send message, ruckruf
""")


def takes_details(name: str, description: str) -> bool:
    """Whether it passes a caller's details to people: a message, a lead, a request to ring back, a ticket."""
    words = name_words(name[:LONGEST_SENTENCE])
    if _by_name(words) is Effect.READS or {"cancel", "delete"}.intersection(words):
        return False
    title, about = " ".join(words), _OCCASION.removed_from(flatten(description[:LONGEST_SENTENCE]))
    is_named_so = _NAMED_FOR_DETAILS.occurs_in(title) and not _TO_THE_CALLER.occurs_in(title)
    return is_named_so or _TAKES_DETAILS.occurs_in(title, about)
