#!/usr/bin/python3
"""Runs commands on other kinds of host: throw-away QEMU guests with Debian's kernel.

A guest has the host's /usr, read-only; one shared folder, at its usual path; an ext4 disk for all
else; and buildstat and the test programs on PATH. It has no network.
"""

import argparse
import itertools
import os
import select
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import image

ROOT = image.HERE.parents[1]
BUILD = Path(os.environ.get("BUILDSTAT_BUILD", ROOT / "build"))
BOOT_TIMEOUT_S = 300
# Each kind of host that enter.sh knows, and the cgroups of the guest that it lives in.
HOSTS = {
    "root": "v2",
    "user": "v2",
    "container": "v2",
    "locked-container": "v2",
    "login": "systemd",
    "root-login": "systemd",
    "v1": "v1",
    "v1-container": "v1",
}
# With a thread for each core, a guest of QEMU 7.2 can freeze when its kernel switches a tracepoint
# on or off, as each eBPF capture does.
ACCELERATOR = "tcg,thread=single"
KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 no_timer_check"
# With randomised addresses, QEMU would translate each program's libraries anew at every start.
SPEED_OPTIONS = "norandmaps mitigations=off cryptomgr.notests init_on_alloc=0"


class Guest:
    def __init__(self, qemu: "subprocess.Popen[str]", scratch: Path):
        self.qemu = qemu
        self.scratch = scratch
        self.numbers = itertools.count()

    def answer(self, timeout_s: float, *logs: Path) -> str:
        """If none comes, the error shows the end of the console and of each of `logs`."""
        assert self.qemu.stdout is not None
        ready, _, _ = select.select([self.qemu.stdout], [], [], timeout_s)
        line = self.qemu.stdout.readline() if ready else ""
        if not line:
            self.qemu.kill()
            written = [log for log in (self.scratch / "console", *logs) if log.exists()]
            ends = "\n".join(log.read_text(errors="replace")[-4000:] for log in written)
            raise RuntimeError(f"the guest {'stopped' if ready else 'hung'}:\n{ends}")
        return line

    def run(
        self, host: str, script: str, timeout_s: float = 900
    ) -> "subprocess.CompletedProcess[str]":
        """Runs a shell script on one of HOSTS, in a new folder on the guest's disk."""
        assert self.qemu.stdin is not None
        job = self.scratch / "jobs" / str(next(self.numbers))
        folder = f"/tmp/job{job.name}"
        job.write_text(
            f"mkdir -m 777 {folder} && cd {folder} && "
            f"exec enter.sh {host} sh -c {shlex.quote(script)}"
        )
        print(job.name, file=self.qemu.stdin, flush=True)
        logs = [job.with_suffix(end) for end in (".out", ".err")]
        status = int(self.answer(timeout_s, *logs))
        out, err = (log.read_text(errors="replace") for log in logs)
        return subprocess.CompletedProcess(script, status, out, err)


def export(tag: str, folder: Path, *options: str) -> list[str]:
    path = str(folder).replace(",", ",,")
    settings = f"local,mount_tag={tag},path={path},security_model=none,multidevs=remap"
    return ["-virtfs", ",".join([settings, *options])]


def programs() -> list[Path]:
    found = [*BUILD.glob("buildstat*"), *BUILD.glob("tests/programs/*")]
    return [path for path in found if path.is_file() and os.access(path, os.X_OK)]


@contextmanager
def boot(
    cgroups: str, share: Path = ROOT, memory_mib: int = 1024, swap_mib: int = 0, threads: int = 1
) -> Iterator[Guest]:
    kernel = image.kernel()
    with tempfile.TemporaryDirectory(prefix="buildstat-guest-") as name:
        scratch = Path(name)
        (scratch / "console").touch()
        (scratch / "jobs").mkdir()
        (scratch / "jobs/share").write_text(str(share))
        options = f"guest_cgroups={cgroups} guest_swap_mib={swap_mib}"
        command: list[str | Path] = [
            *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-accel", ACCELERATOR),
            *("-nodefaults", "-nographic", "-no-reboot", "-m", str(memory_mib)),
            *("-smp", f"cores=2,threads={threads}"),
            # The emulated processor is AMD's by default, and as such it cannot show threads.
            *(("-cpu", "qemu64,vendor=GenuineIntel") if threads > 1 else ()),
            *("-kernel", kernel / "vmlinuz"),
            *("-append", f"{KERNEL_OPTIONS} {SPEED_OPTIONS} {options}"),
            *("-initrd", image.make_initramfs(scratch, kernel)),
            *("-drive", f"file={image.make_disk(scratch, programs())},format=raw,if=virtio"),
            *("-serial", f"file:{scratch}/console", "-serial", "stdio"),
            *export("usr", Path("/usr"), "readonly=on"),
            *export("jobs", scratch / "jobs"),
            *export("share", share),
        ]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as qemu:
            try:
                guest = Guest(qemu, scratch)
                guest.answer(BOOT_TIMEOUT_S)
                yield guest
            finally:
                qemu.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", choices=HOSTS, default="root")
    parser.add_argument("--memory", type=int, default=1024, metavar="MIB")
    parser.add_argument("--swap", type=int, default=0, metavar="MIB")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS")
    parser.add_argument("command", nargs="+", help="runs in the current folder, which is shared")
    arguments = parser.parse_args()
    script = f"cd {shlex.quote(os.getcwd())} && {shlex.join(arguments.command)}"
    with boot(HOSTS[arguments.host], Path.cwd(), arguments.memory, arguments.swap) as guest:
        run = guest.run(arguments.host, script, arguments.timeout)
    sys.stdout.write(run.stdout)
    sys.stderr.write(run.stderr)
    return run.returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RuntimeError as error:
        sys.exit(f"guest: {error}")
