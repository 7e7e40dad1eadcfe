"""The app through a real sshd on loopback, direct and behind a slow relay. Needs sshd and tmux.

python -m benchmarks.link
"""

import asyncio
import shlex
import shutil
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from benchmarks.measuring import Command, ask, on_store
from benchmarks.synthetic import make_store
from benchmarks.terminal import Terminal

LOOPBACK = "127.0.0.1"
ROUND_TRIP_SECONDS = 0.150
BYTES_PER_SECOND = 1_000_000 / 8
VERDICTS = 15


async def _carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """One direction of the slow link: each packet waits for the wire, then for the distance."""
    loop = asyncio.get_running_loop()
    wire_free_at = 0.0
    with suppress(ConnectionError):
        while packet := await reader.read(1400):
            wire_free_at = max(wire_free_at, loop.time()) + len(packet) / BYTES_PER_SECOND
            loop.call_at(wire_free_at + ROUND_TRIP_SECONDS / 2, writer.write, packet)
    loop.call_at(max(wire_free_at, loop.time()) + ROUND_TRIP_SECONDS, writer.close)


def start_relay(to_port: int) -> int:
    listener = socket.create_server((LOOPBACK, 0))

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, to_port)
        await asyncio.gather(_carry(reader, far_writer), _carry(far_reader, writer))

    async def serve() -> None:
        await (await asyncio.start_server(relay, sock=listener)).serve_forever()

    threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
    return int(listener.getsockname()[1])


@contextmanager
def sshd(folder: Path) -> Iterator[int]:
    """A server of our own, on a free loopback port, that accepts one throwaway key."""
    for name in ("host", "user"):
        keygen: Command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name]
        subprocess.run(keygen, check=True)
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"bench {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress {LOOPBACK}:{port}\nHostKey {folder / 'host'}\nPidFile none\n"
        f"AuthorizedKeysFile {folder / 'user.pub'}\nAuthenticationMethods publickey\n"
        "StrictModes no\nUsePAM yes\nLogLevel QUIET\n"
    )
    program = shutil.which("sshd") or shutil.which("/usr/sbin/sshd")
    if program is None:
        raise SystemExit("This benchmark needs OpenSSH's sshd, which is not installed.")
    with subprocess.Popen([program, "-D", "-f", folder / "sshd_config"]) as server:
        time.sleep(1)
        try:
            yield port
        finally:
            server.terminate()


def over_ssh(folder: Path, port: int, command: str) -> Command:
    trust = ["-o", f"UserKnownHostsFile={folder / 'known'}", "-o", "HostKeyAlias=bench"]
    login = ["-F", "none", "-i", str(folder / "user"), "-p", str(port)]
    return ["ssh", "-tt", *trust, *login, LOOPBACK, command]


def session(folder: Path, port: int, *, tmux: bool) -> str:
    store = make_store(Path(tempfile.mkdtemp(dir=folder)), 500, 2_000)
    names = [entry["source_id"] for entry in ask(store, "queue")]
    command = shlex.join(map(str, on_store(store, "review")))
    if tmux:
        command = shlex.join(
            ["tmux", "-u", "-S", f"{store}.tmux", "-f", "/dev/null", "new", command]
        )
    waits = []
    with Terminal(over_ssh(folder, port, command)) as terminal:
        terminal.wait_for("BEGIN-")
        terminal.read_for(2)
        before = len(terminal.output)
        for turn, name in enumerate(names[1 : VERDICTS + 1]):
            start = time.perf_counter()
            terminal.send("of"[turn % 2])
            terminal.wait_for(f"BEGIN-{name}.")
            waits.append(time.perf_counter() - start)
            terminal.read_for(0.6)
        sent = (len(terminal.output) - before) / VERDICTS
        terminal.read_for(1)
        terminal.send("fofofofo")
        terminal.read_for(2)
        typed_ahead = len(ask(store, "export")) - VERDICTS
        for pause in [0.5] + [0.033] * 60:
            terminal.send("o")
            terminal.read_for(pause)
        terminal.read_for(1)
        held = len(ask(store, "export")) - VERDICTS - typed_ahead
        terminal.send("q")
        terminal.finish()
    return (
        f"verdict {statistics.median(waits) * 1000:4.0f} ms, {sent / 1000:4.1f} KB; "
        f"8 keys typed ahead label {typed_ahead}; a held key labels {held}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sshd(Path(name)) as port:
        links = {"direct": port, "150 ms, 1 Mbit/s": start_relay(port)}
        for (link, through), tmux in product(links.items(), (False, True)):
            where = f"{link}, {'in' if tmux else 'no'} tmux"
            print(f"{where:<26} {session(Path(name), through, tmux=tmux)}", flush=True)


if __name__ == "__main__":
    main()
