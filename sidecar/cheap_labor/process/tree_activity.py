"""What a tree of processes is doing: which TCP ports it listens on, and how much it has computed."""

import ipaddress
import os
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_LISTENING = "0A"


@dataclass
class TreeActivity:
    """`listening` has the addresses of each port, in whichever network the process is in."""

    listening: dict[int, set[str]] = field(default_factory=dict)
    cpu_seconds: float = 0.0


def look(top: int) -> TreeActivity:
    """At the descendants of the process `top`."""
    import psutil

    activity = TreeActivity()
    with suppress(psutil.Error):
        for process in psutil.Process(top).children(recursive=True):
            with suppress(psutil.Error, OSError):
                activity.cpu_seconds += sum(process.cpu_times()[:4])
                if sys.platform == "linux":
                    bound = _listening_in_own_network(process.pid)
                else:
                    bound = [each.laddr for each in process.net_connections("tcp") if each.status == "LISTEN"]
                for address, port in bound:
                    activity.listening.setdefault(port, set()).add(address)
    return activity


def _listening_in_own_network(pid: int) -> list[tuple[str, int]]:
    """psutil knows only the sockets of our own network."""
    held = set()
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            held.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    bound = []
    for table in Path(f"/proc/{pid}/net").glob("tcp*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            if row[3] == _LISTENING and f"socket:[{row[9]}]" in held:
                address, port = row[1].split(":")
                bound.append((_address(address), int(port, 16)))
    return bound


def _address(digits: str) -> str:
    """The kernel prints each 32 bits as a number in the machine's byte order."""
    words = [int(digits[start : start + 8], 16) for start in range(0, len(digits), 8)]
    address = ipaddress.ip_address(struct.pack(f"={len(words)}I", *words))
    return str(getattr(address, "ipv4_mapped", None) or address)
