"""Errors and run records pushed by workflows."""

from fastapi import APIRouter

from watchdog.jobs.context import Context
from watchdog.web.scribe import Scribe


def events(context: Context, scribe: Scribe) -> APIRouter:
    return APIRouter()
