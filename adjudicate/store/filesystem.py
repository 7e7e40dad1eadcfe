"""Whether a path is on a network file system, where SQLite's write-ahead log is unsafe."""

import os
import re
from pathlib import Path

from adjudicate.errors import UserError

_NETWORK = re.compile(
    r"nfs\d?|cifs|smb\w*|afs|9p|ceph|lustre|gpfs|beegfs|fuse\.(sshfs|glusterfs|ceph.*|rclone|s3fs)"
)
_MOUNTS = Path("/proc/self/mounts")


def journal_mode(path: Path) -> str:
    """`wal`, or `delete` on a network mount: the log needs memory that every user shares."""
    if chosen := os.environ.get("ADJUDICATE_JOURNAL", "").lower():
        if chosen not in ("wal", "delete"):
            raise UserError(f"ADJUDICATE_JOURNAL is '{chosen}'. It must be wal or delete.")
        return chosen
    mounts = _MOUNTS.read_text(errors="replace") if _MOUNTS.exists() else ""
    return "delete" if is_remote(path.resolve(), mounts) else "wal"


def is_remote(path: Path, mounts: str) -> bool:
    """Look a path up in the text of a Linux mount table."""
    kinds = {}
    for line in mounts.splitlines():
        _, point, kind, *_ = line.split()
        kinds[re.sub(r"\\(\d{3})", lambda octal: chr(int(octal[1], 8)), point)] = kind
    nearest = next((kinds[str(folder)] for folder in path.parents if str(folder) in kinds), "")
    return bool(_NETWORK.fullmatch(nearest))
