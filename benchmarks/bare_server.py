"""The least that a webhook receiver can do: one SQLite commit for each request, or one Apprise send."""

import sqlite3
import sys
import threading

import uvicorn
from apprise import Apprise
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool


def main(port: str, database: str, page_url: str) -> None:
    db, turn, app = sqlite3.connect(database, check_same_thread=False), threading.Lock(), FastAPI()
    db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE events (body BLOB)")

    def keep(body: bytes) -> None:
        with turn, db:
            db.execute("INSERT INTO events VALUES (?)", (body,))
        if b"no_valid_payment" in body:
            Apprise(page_url).notify("down")

    @app.post("/hooks/retell")
    async def hook(request: Request) -> dict[str, str]:
        await run_in_threadpool(keep, await request.body())
        return {}

    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
