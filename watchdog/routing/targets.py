"""The fallbacks that a line's config offers."""

from urllib.parse import urlencode

from watchdog.config.settings import Line, Settings
from watchdog.core.route import Handler

PATH = "/fallback"


def hosted(settings: Settings) -> Handler:
    """The same for every line, so that it can serve a trunk that several lines share."""
    return Handler(settings.public_url + PATH if settings.public_url else "")


def own_url(line: Line) -> Handler:
    return Handler(line.fallback.url.get_secret_value() if line.fallback.url else "")


def configured(settings: Settings, line: Line) -> Handler:
    return own_url(line) or hosted(settings)


def is_hosted(settings: Settings, handler: Handler) -> bool:
    return bool(handler) and (str(handler), handler.method) == (str(hosted(settings)), "POST")


def rehearsal(settings: Settings, line: Line) -> Handler:
    """The hosted fallback as a caller of this line gets it, without counting as one."""
    return Handler(f"{hosted(settings).url}?{urlencode({'rehearse': line.id})}")
