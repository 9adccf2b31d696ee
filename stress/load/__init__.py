"""Many tenants call eight workers that share a Redis, while workers are killed and Redis is restarted."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import AsyncExitStack

import aiohttp

from stress.hosts import HOSTS
from stress.load import app
from stress.load.client import Call, Client
from stress.load.judging import judge, judge_calm
from stress.load.memory import Memory
from stress.run import Run
from stress.worker import Worker, address_of, listening_socket
from tests.stores.redis_server import RedisServer

CALLS = 100_000
CLIENTS = 200
_ROUNDS = 20
_EXPECTED_ERRORS = (app.CRASH, "Check the `store` setting")


def stress(run: Run) -> None:
    asyncio.run(_stress(run))


async def _stress(run: Run) -> None:
    ledger = run.folder / "ledger"
    async with AsyncExitStack() as stack:
        redis = stack.enter_context(RedisServer(run.folder))
        shared = stack.enter_context(listening_socket())
        options = {"store": redis.url, "ledger": str(ledger)}
        workers = [stack.enter_context(Worker(host, app.__name__, run.folder, shared, **options)) for host in HOSTS * 2]
        survivors, victims = workers[: len(HOSTS)], workers[len(HOSTS) :]
        await _wait_until_serving(workers)
        clients = []
        for number in range(CLIENTS):
            tenant = app.TENANTS[number % len(app.TENANTS)]
            clients.append(Client(address_of(shared), f"person{number}", tenant, run.random(f"client {number}")))
            stack.push_async_callback(clients[-1].close)
        await asyncio.gather(*(client.open_page() for client in clients))

        calls: list[Call] = []
        memory, dice, size = Memory(survivors), run.random("trouble"), run.size(CALLS // _ROUNDS)
        for number in range(_ROUNDS):
            made = Round(range(len(calls), len(calls) + size))
            is_calm = number % 5 == 4
            trouble = [] if is_calm else [_make_trouble(run, dice, made, victims, redis)]
            await asyncio.gather(*(made.join(client, clients) for client in clients), *trouble)
            await _wait_until_serving(workers)
            if is_calm:
                judge_calm(run, made.calls)
            calls += made.calls
            memory.sample(len(calls))
        judge(run, calls, ledger)
        memory.judge(run)
        for error in (each for worker in workers for each in worker.new_errors()):
            run.require(any(words in error for words in _EXPECTED_ERRORS), "a worker logged an error", error)


class Round:
    """Calls that the clients share out among themselves."""

    def __init__(self, numbers: range) -> None:
        self.calls: list[Call] = []
        self._size = len(numbers)
        self._numbers: Iterator[int] = iter(numbers)
        self._progress = asyncio.Event()

    async def join(self, client: Client, everyone: list[Client]) -> None:
        for number in self._numbers:
            self.calls.append(await client.call(number, everyone))
            self._progress.set()

    async def reach(self, share: float) -> None:
        while len(self.calls) < share * self._size:
            self._progress.clear()
            await self._progress.wait()


async def _make_trouble(run: Run, dice: random.Random, made: Round, victims: list[Worker], redis: RedisServer) -> None:
    """Kill two workers in mid-call. Half of the time Redis goes with the second, as when a machine fails."""
    first, second = dice.sample(victims, 2)
    for worker, share, with_redis in ((first, 0.2, False), (second, 0.5, dice.random() < 0.5)):
        await made.reach(share + dice.random() / 10)
        if with_redis:
            redis.stop()
        worker.kill()
        worker.start()
        run.counts["workers killed"] += 1
        if with_redis:
            await made.reach(0.7)
            await asyncio.to_thread(redis.start)
            run.counts["restarts of Redis"] += 1


async def _wait_until_serving(workers: list[Worker]) -> None:
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        for worker in workers:
            (await http.get(f"{worker.address}/webmcp/runtime.js")).close()
