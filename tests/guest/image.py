"""What a guest boots from: Debian's kernel, an initramfs, and a disk with little more than /etc."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNEL_PACKAGE = "linux-image-amd64"
# Enough for a virtio disk with ext4, and for 9p.
MODULES = [
    *("drivers/virtio/*", "drivers/block/virtio_blk.*", "net/9p/*", "lib/crc16.*"),
    *("fs/9p/*", "fs/netfs/*", "fs/fscache/*", "fs/ext4/*", "fs/jbd2/*", "fs/mbcache.*"),
    "crypto/crc32c_generic.*",
]
DISK_SIZE = "8G"


def tool(*command: str | Path, directory: Path | None = None) -> str:
    environment = {**os.environ, "LC_ALL": "C", "PATH": os.environ["PATH"] + ":/usr/sbin"}
    run = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    if run.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {run.stderr}")
    return run.stdout


def kernel() -> Path:
    """A folder with vmlinuz and lib/modules. The package is unpacked, never installed."""
    found = re.search(r"Depends: linux-image-(\S+)", tool("apt-cache", "depends", KERNEL_PACKAGE))
    if found is None:
        raise RuntimeError(f"the guests need Debian's {KERNEL_PACKAGE}, which apt does not know")
    release = found[1]
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "buildstat-kernels")
    cache.mkdir(parents=True, exist_ok=True)
    # Two guests can boot at once.
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (cache / release).exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                unpack_kernel(release, Path(scratch, release)).rename(cache / release)
    return cache / release


def unpack_kernel(release: str, folder: Path) -> Path:
    folder.mkdir()
    tool("apt-get", "download", f"linux-image-{release}", directory=folder.parent)
    wanted = ["./boot/vmlinuz-*", *(f"*/kernel/{module}" for module in MODULES)]
    extract = 'dpkg-deb --fsys-tarfile ../*.deb | tar -x --wildcards "$@"'
    tool("sh", "-c", extract, "sh", *wanted, directory=folder)
    (folder / f"boot/vmlinuz-{release}").rename(folder / "vmlinuz")
    tool("depmod", "--basedir", folder, release)
    return folder


def make_initramfs(scratch: Path, kernel_folder: Path) -> Path:
    tree = scratch / "initramfs"
    shutil.copytree(kernel_folder / "lib", tree / "lib")
    shutil.copy("/bin/busybox", tree)
    shutil.copy(HERE / "init.sh", tree / "init")
    tool("sh", "-c", "find . | ./busybox cpio -o -H newc >../initramfs.cpio", directory=tree)
    return scratch / "initramfs.cpio"


def make_disk(scratch: Path, programs: list[Path]) -> Path:
    tree = shutil.copytree(HERE / "root", scratch / "root")
    for program in programs:
        shutil.copy(program, tree / "opt/bin")
    for name in "bin", "sbin", "lib", "lib64":
        (tree / name).symlink_to(f"usr/{name}")
    # These describe /usr, which is the host's.
    tool("cp", "-RP", "/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", tree / "etc")
    (tree / "etc/machine-id").write_text(uuid.uuid4().hex + "\n")
    tool("chmod", "-R", "a+rX", tree)
    disk = scratch / "disk.img"
    tool("mkfs.ext4", "-q", "-O", "^has_journal", "-d", tree, disk, DISK_SIZE)
    return disk
