"""Many chats at once in one `memagen serve`: errors, turns, latency and memory over time.

Each session acts as a page does. It keeps its event stream open, sends a message, answers an approval, checks
the reply, and pauses. After some turns it begins a new chat. The model is scripted, and streams its words.
It reads /proc, so it needs Linux.

    python benchmarks/load.py --sessions 100 --seconds 600
"""

import argparse
import asyncio
import json
import os
import random
import re
import secrets
import ssl
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import httpx2
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from memagen.server.listening import address, listen, serve

WORDS = 20
WORD_SECONDS = 0.02
TURN_SECONDS = 120
"""A turn that takes longer is an error."""
ROWS = 12
FLAT = 0.05
"""The most that memory may grow over the second half of the run."""


@dataclass
class Tally:
    turns: list[float] = field(default_factory=list)
    probes: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)

    def failed(self, error: Exception) -> None:
        self.errors[f"{type(error).__name__}: {str(error) or f'no end in {TURN_SECONDS} s'}"[:160]] += 1


def answer_to(ticket: str) -> list[str]:
    return [f"{ticket}-{number} " for number in range(WORDS)]


async def scripted(request: Request) -> Response:
    """It reads a file or writes one, as the message says, and then answers."""
    messages = (await request.json())["messages"]
    said = next(each["content"] for each in reversed(messages) if each["role"] == "user")
    verb, ticket = re.findall(r"(Read|Write) (t\w+)", said)[-1]
    deltas: list[dict[str, Any]] = [{"content": word} for word in answer_to(ticket)]
    if calls := messages[-1]["role"] == "user":
        given = {"path": "notes.txt"} if verb == "Read" else {"path": f"out/{ticket}", "content": ticket}
        function = {"name": f"fs_{verb.lower()}", "arguments": json.dumps(given)}
        deltas = [{"tool_calls": [{"index": 0, "id": ticket, "type": "function", "function": function}]}]

    async def lines() -> AsyncIterator[str]:
        for delta in deltas:
            await asyncio.sleep(WORD_SECONDS)
            yield f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta}]})}\n\n"
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        yield f"data: {json.dumps({'choices': [end]})}\n\ndata: [DONE]\n\n"

    return StreamingResponse(lines(), media_type="text/event-stream")


class Person:
    def __init__(
        self, number: int, api: httpx2.AsyncClient, options: argparse.Namespace, tally: Tally
    ) -> None:
        self._api, self._options, self._tally = api, options, tally
        self._tickets = (f"t{number}x{turn}" for turn in count())
        self._random = random.Random(number)

    async def work(self, until: float) -> None:
        await self._pause()
        while time.monotonic() < until:
            try:
                await self._chat(until)
            except (httpx2.HTTPError, TimeoutError, RuntimeError) as error:
                self._tally.failed(error)
                await self._pause()

    async def _chat(self, until: float) -> None:
        began, ticket, session = await self._say("")
        async with self._api.stream("GET", f"/sessions/{session}/events") as stream:
            lines = stream.raise_for_status().aiter_lines()
            for left in reversed(range(self._random.randint(1, 2 * self._options.turns - 1))):
                async with asyncio.timeout(TURN_SECONDS):
                    await self._follow(lines, ticket)
                self._tally.turns.append(time.monotonic() - began)
                (await self._api.get("/sessions", params={"limit": 100})).raise_for_status()
                await self._pause()
                if not left or time.monotonic() > until:
                    return
                began, ticket, _ = await self._say(session)

    async def _say(self, session: str) -> tuple[float, str, str]:
        began, ticket = time.monotonic(), next(self._tickets)
        text = f"{self._random.choice(['Read', 'Read', 'Write'])} {ticket}, and tell me how it went."
        sent = await self._api.post("/messages", json={"text": text, "session": session})
        return began, ticket, sent.raise_for_status().json()["session"]

    async def _follow(self, lines: AsyncIterator[str], ticket: str) -> None:
        """To the end of the turn, which must have made one good call and given its own answer."""
        answered: set[str] = set()
        seen = []
        async for line in lines:
            if not line.startswith("data: "):
                continue
            frame = json.loads(line[6:])
            for key in {ask["id"] for ask in frame["live"]["asks"]} - answered:
                answered.add(key)
                (await self._api.post(f"/asks/{key}", json={"answer": "once"})).raise_for_status()
            for entry in frame["entries"]:
                match entry:
                    case {"type": "CallFinished", "status": status}:
                        seen.append(status)
                    case {"type": "ModelSaid", "text": text} if text:
                        seen.append(text.strip())
                    case {"type": "TurnEnded", "reason": reason}:
                        if seen != ["ok", "".join(answer_to(ticket)).strip()]:
                            raise RuntimeError(reason or f"a wrong turn: {seen}")
                        return
        raise RuntimeError("the stream ended")

    async def _pause(self) -> None:
        await asyncio.sleep(self._random.uniform(0, 2 * self._options.pause))


async def probe(api: httpx2.AsyncClient, tally: Tally) -> None:
    """How long one more page waits for the server meanwhile."""
    while True:
        began = time.monotonic()
        try:
            (await api.get("/state")).raise_for_status()
        except httpx2.HTTPError as error:
            tally.failed(error)
        tally.probes.append(time.monotonic() - began)
        await asyncio.sleep(0.25)


def usage(pid: int) -> tuple[float, float, int, int]:
    """Resident megabytes, processor seconds, threads and open files."""
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    resident = int(stat[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    seconds = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
    return resident, seconds, int(stat[17]), len(os.listdir(f"/proc/{pid}/fd"))


def spread(times: list[float]) -> str:
    if not times:
        return f"{'-':>13}"
    return f"{statistics.median(times):6.2f} {sorted(times)[len(times) * 95 // 100]:6.2f}"


async def watch(pid: int, seconds: float, tally: Tally) -> list[float]:
    """Prints a row at even times, and gives the memory at each."""
    print("second  turns errors   turn s    p95   page s    p95     MB   CPU threads files")
    memory, began, spent, turns, probes = [], time.monotonic(), usage(pid)[1], 0, 0
    for row in range(1, ROWS + 1):
        await asyncio.sleep(began + seconds * row / ROWS - time.monotonic())
        resident, now_spent, threads, files = usage(pid)
        print(
            f"{time.monotonic() - began:6.0f} {len(tally.turns):6} {tally.errors.total():6}   "
            f"{spread(tally.turns[turns:])}   {spread(tally.probes[probes:])} {resident:6.1f} "
            f"{(now_spent - spent) * ROWS / seconds:5.0%} {threads:7} {files:5}",
            flush=True,
        )
        memory.append(resident)
        spent, turns, probes = now_spent, len(tally.turns), len(tally.probes)
    return memory


async def load(url: str, token: str, pid: int, options: argparse.Namespace) -> tuple[Tally, list[float]]:
    tally, headers = Tally(), {"Authorization": f"Bearer {token}"}
    tls = ssl.create_default_context()  # Unused, but each client would else load the certificates anew.
    clients = [
        httpx2.AsyncClient(
            base_url=f"{url}/api", headers=headers, timeout=TURN_SECONDS, trust_env=False, verify=tls
        )
        for _ in range(options.sessions + 1)
    ]
    until, probing = time.monotonic() + options.seconds, asyncio.create_task(probe(clients[0], tally))
    people = (Person(number, api, options, tally).work(until) for number, api in enumerate(clients[1:]))
    memory, _ = await asyncio.gather(watch(pid, options.seconds, tally), asyncio.gather(*people))
    probing.cancel()
    await asyncio.gather(*(each.aclose() for each in clients))
    return tally, memory


async def measure(folder: Path, options: argparse.Namespace) -> bool:
    home, workspace, log = folder / "home", folder / "workspace", folder / "serve.log"
    token = secrets.token_hex(16)
    workspace.mkdir()
    (workspace / "notes.txt").write_text("A line of the notes, as long as most are.\n" * 40)
    listener = listen("127.0.0.1", 0)
    model = Starlette(routes=[Route("/v1/chat/completions", scripted, methods=["POST"])])
    modelling = asyncio.create_task(serve(model, listener))
    memagen = [sys.executable, "-m", "memagen"]
    command = [*memagen, "serve", "--port", "0", "--model", "load", "--base-url", f"{address(listener)}/v1"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("MEMAGEN_")}
    env |= {"MEMAGEN_HOME": str(home), "MEMAGEN_WEB_TOKEN": token, "MEMAGEN_VAULT_KEY": "for this run alone"}
    with log.open("w") as stderr:
        server = await asyncio.create_subprocess_exec(*command, cwd=workspace, env=env, stderr=stderr)
    try:
        while not (link := re.search(r"(http://\S+)/sign-in.*", log.read_text())):
            if server.returncode is not None:
                sys.exit(log.read_text())
            await asyncio.sleep(0.1)
        tally, memory = await load(link[1], token, server.pid, options)
        spent = usage(server.pid)[1]
    finally:
        if server.returncode is None:
            server.terminate()
        await server.wait()
        modelling.cancel()

    if complaints := log.read_text()[link.end() :].strip().removesuffix("Interrupted."):
        print(f"The server said:\n{complaints[:4000]}")
    tally.errors.update(["a traceback in the server's log"] * complaints.count("Traceback"))
    if await (await asyncio.create_subprocess_exec(*memagen, "audit", "verify", env=env)).wait():
        tally.errors["the audit does not verify"] += 1
    return report(tally, memory, spent, options)


def report(tally: Tally, memory: list[float], spent: float, options: argparse.Namespace) -> bool:
    halfway, last, turns = memory[ROWS // 2 - 1], memory[-1], len(tally.turns)
    print(f"{options.sessions} sessions for {options.seconds:g} s: {turns:,} turns")
    print(f"  errors  {tally.errors.total()} (target 0)")
    for error, times in tally.errors.most_common(10):
        print(f"    {times} × {error}")
    print(f"  turn    median and p95 {spread(tally.turns)} s, {(WORDS + 1) * WORD_SECONDS:.2f} s the model's")
    print(f"  page    median and p95 {spread(tally.probes)} s")
    print(f"  server  {1000 * spent / max(turns, 1):.0f} ms of processor time a turn")
    growth = last / halfway - 1
    print(f"  memory  {halfway:.0f} MB halfway, {last:.0f} MB at the end: {growth:+.1%} (target {FLAT:+.0%})")
    return bool(turns) and not tally.errors and growth <= FLAT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--pause", type=float, default=5, help="the mean seconds between a session's turns")
    parser.add_argument("--turns", type=int, default=10, help="the mean turns of a chat")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not asyncio.run(measure(Path(folder), options)))


if __name__ == "__main__":
    main()
