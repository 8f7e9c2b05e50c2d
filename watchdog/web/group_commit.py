"""Requests that wait for the disk together share one commit."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")


class GroupCommit(Generic[Item]):
    def __init__(self, commit: Callable[[Sequence[Item]], None]) -> None:
        self._commit, self._turn = commit, asyncio.Lock()
        self._waiting: list[Item] = []
        self._next: asyncio.Task[None] | None = None

    async def store(self, item: Item) -> None:
        """Returns once the item is committed, or raises what its group's commit raised."""
        self._waiting.append(item)
        self._next = self._next or asyncio.create_task(self._commit_those_waiting())
        await asyncio.shield(self._next)

    async def _commit_those_waiting(self) -> None:
        async with self._turn:
            group, self._waiting, self._next = self._waiting, [], None
            await asyncio.to_thread(self._commit, group)
