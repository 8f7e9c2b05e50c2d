"""Twilio's webhooks are forms, in which blank fields count towards the signature."""

from urllib.parse import parse_qsl


def read_form(body: bytes) -> dict[str, str]:
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
