"""Vendors' status pages, in Statuspage's format. They say what a test posts, whatever is really broken."""

from collections.abc import Callable

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.world import World

PATH = "/status"
IMPACTS = {  # from the mildest: the page's headline, and the component's state
    "none": ("All Systems Operational", "operational"),
    "minor": ("Minor Service Outage", "degraded_performance"),
    "major": ("Partial System Outage", "partial_outage"),
    "critical": ("Major Service Outage", "major_outage"),
}


class StatusPages(Api):
    def __init__(self, world: World) -> None:
        self._world = world
        self.incidents: dict[str, list[Json]] = {}  # the unresolved ones, by vendor

    def routes(self) -> dict[str, Callable[..., object]]:
        return {rf"GET {PATH}/(\w+)/api/v2/(summary|status)\.json": self._summary}

    def admit(self, request: Request) -> None:
        if self._world.faults.anywhere("status-page-down"):
            raise Refusal(503, "Service unavailable")

    def post(self, vendor: str, name: str, impact: str, component: str) -> None:
        if impact not in IMPACTS:
            raise ValueError(f"There is no impact named {impact!r}. Use one of: {', '.join(IMPACTS)}.")
        now = self._world.timeline.now().isoformat(timespec="milliseconds")
        state = {"status": "investigating", "created_at": now, "updated_at": now}
        incident = {
            "id": self._world.new_id("")[:12],
            "name": name,
            "impact": impact,
            "started_at": now,
            "resolved_at": None,
            "incident_updates": [{"body": "We are looking into this.", **state}],
            "components": [{"name": component, "status": IMPACTS[impact][1]}],
        }
        self.incidents.setdefault(vendor, []).insert(0, incident | state)

    def _summary(self, request: Request, vendor: str, document: str) -> Json:
        incidents = self.incidents.get(vendor, [])
        worst = max((each["impact"] for each in incidents), key=list(IMPACTS).index, default="none")
        status = {
            "page": {"id": vendor, "name": vendor.title(), "time_zone": "Etc/UTC"},
            "status": {"indicator": worst, "description": IMPACTS[worst][0]},
        }
        if document == "status":
            return status
        components = [component for each in incidents for component in each["components"]]
        return status | {
            "components": components or [{"name": "Voice", "status": "operational"}],
            "incidents": incidents,
            "scheduled_maintenances": [],
        }
