"""Words on their way to a person."""

from dataclasses import dataclass

from watchdog.core.incident import News


@dataclass(frozen=True)
class Message:
    news: News
    title: str
    body: str
    thread: str  # the same for every message about one incident
    brief: str = ""  # the body for a service with little room, such as SMS
    aloud: str = ""
    ends: tuple[str, ...] = ()  # the threads that a pager may now close

    @property
    def spoken(self) -> str:
        return self.aloud or f"{self.title}. {self.body}"
