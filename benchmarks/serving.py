"""Compares `detg serve`, under many clients, with `detg translate` on the same sentences.

    python benchmarks/serving.py WORK/systems/NAME TEXT [--clients N] [--seconds N] [--threads N]

TEXT is raw source text. Only its lines of one sentence are used, since the server splits a
paragraph and the command does not. The command's time leaves out that for one line, which is mostly
loading. The clients share the machine with the server. This reads /proc, so it needs Linux.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fairseq_detg import Translator
from fairseq_detg.documents.job import Job
from fairseq_detg.parallel import available_cores
from fairseq_detg.text.lines import read_lines, write_lines

DETG = Path(sys.executable).parent / "detg"
TIMED_ALONE = 500  # sentences
HOST = "127.0.0.1"
REQUEST = (
    b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n%s"
)


class Cost(NamedTuple):
    """Of one sentence, in seconds."""

    clock: float
    cpu: float


class Server(NamedTuple):
    pid: int
    port: int

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


def run_command(
    system: Path, lines: list[str], count: int, threads: int
) -> tuple[float, float, list[str]]:
    """Seconds by the clock and of CPU, and the translations."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "source", Path(folder) / "target"
        write_lines(source, islice(cycle(lines), count))
        command: list[str | Path] = [DETG, "translate", system, f"--threads={threads}"]
        start, cpu = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run(
            [*command, "--input", source, "--output", target], capture_output=True, check=True
        )
        return time.perf_counter() - start, sum(os.times()[2:4]) - cpu, list(read_lines(target))


def time_command(
    system: Path, lines: list[str], count: int, threads: int
) -> tuple[Cost, list[str]]:
    clock_to_load, cpu_to_load, _ = min(run_command(system, lines, 1, threads) for _ in range(2))
    clock, cpu, translations = run_command(system, lines, count, threads)
    return Cost((clock - clock_to_load) / count, (cpu - cpu_to_load) / count), translations


@contextmanager
def serving(system: Path, threads: int) -> Iterator[Server]:
    command: list[str | Path] = [DETG, "serve", system, "--port=0", f"--threads={threads}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                if found := re.search(r"serving on http://.*:(\d+)", line):
                    yield Server(process.pid, int(found[1]))
                    return
                sys.stderr.write(line)
            sys.exit("the server has not started")
        finally:
            process.terminate()


class Client:
    """A bare HTTP client, so that it takes little of the machine from the server."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def ask(self, body: bytes) -> str | None:
        """None if the reply is lost or is a refusal."""
        try:
            self._streams = self._streams or await asyncio.open_connection(HOST, self._port)
            reader, writer = self._streams
            writer.write(REQUEST % (len(body), body))
            async with asyncio.timeout(30):
                headers = await reader.readuntil(b"\r\n\r\n")
                size = int(headers.lower().partition(b"content-length:")[2].partition(b"\r")[0])
                text: str | None = json.loads(await reader.readexactly(size)).get("translatedText")
        except (OSError, EOFError, ValueError):
            self.close()
            return None
        return text

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


async def time_server(
    server: Server, cases: list[tuple[bytes, str]], clients: int, seconds: float
) -> tuple[Cost, Counter[str], list[float]]:
    """Also counts the outcomes, and gives the memory after each fifth of the time."""
    start, cpu = time.perf_counter(), server.cpu_seconds()
    outcomes, memory = Counter[str](), []

    async def keep_asking(number: int) -> None:
        with closing(Client(server.port)) as client:
            for body, expected in islice(cycle(cases), len(cases) * number // clients, None):
                if time.perf_counter() > start + seconds:
                    break
                text = await client.ask(body)
                outcomes["lost" if text is None else "right" if text == expected else "wrong"] += 1

    running = asyncio.gather(*map(keep_asking, range(clients)))
    for _ in range(5):
        await asyncio.sleep(seconds / 5)
        memory.append(server.megabytes())
    await running
    count = outcomes["right"] or 1
    cost = Cost((time.perf_counter() - start) / count, (server.cpu_seconds() - cpu) / count)
    return cost, outcomes, memory


async def added_seconds(
    server: Server, translator: Translator, lines: list[str], bodies: list[bytes]
) -> float:
    """The median, with one client."""
    translator.translate(lines)  # so that its caches are as warm as the server's
    added = []
    with closing(Client(server.port)) as client:
        for line, body in zip(lines, bodies, strict=False):
            start = time.perf_counter()
            translator.translate([line])
            middle = time.perf_counter()
            await client.ask(body)
            added.append((time.perf_counter() - middle) - (middle - start))
    return median(added)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("system", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--lines", type=int, default=20_000, help="how many the command translates")
    args = parser.parse_args()
    translator = Translator.load(args.system)
    system = translator.decoder.system
    lines = list(filter(Job(translator, args.text).is_one_sentence, read_lines(args.text)))
    lines = lines[: args.lines]
    codes = {"source": system.source_lang, "target": system.target_lang}
    bodies = [json.dumps({"q": line, **codes}).encode() for line in lines]

    command, translations = time_command(args.system, lines, args.lines, args.threads)
    with serving(args.system, args.threads) as server:
        cases = list(zip(bodies, translations, strict=False))
        served, outcomes, memory = asyncio.run(
            time_server(server, cases, args.clients, args.seconds)
        )
        added = asyncio.run(added_seconds(server, translator, lines[:TIMED_ALONE], bodies))

    print("| | sentences a second | CPU ms a sentence |\n|---|---|---|")
    for name, cost in {"detg translate": command, "detg serve": served}.items():
        print(f"| {name} | {1 / cost.clock:,.0f} | {1000 * cost.cpu:.2f} |")
    print(
        f"\nThe server has {command.clock / served.clock:.0%} of the command's throughput, "
        f"and {command.cpu / served.cpu:.0%} by CPU time.\n"
        f"Replies: {outcomes['right']:,} right, {outcomes['wrong']:,} mixed up or different, "
        f"{outcomes['lost']:,} lost.\n"
        f"Memory after each fifth of the time: {', '.join(f'{m:,.1f}' for m in memory)} MB.\n"
        f"It adds {1000 * added:.2f} ms to one sentence, in the median."
    )


if __name__ == "__main__":
    main()
