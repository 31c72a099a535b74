"""The process between the audit and its script, which confines the script and ends it.

The script gets Linux namespaces of its own. It sees the machine's files through overlays that keep
its changes in memory, and its network is a loopback device on which nothing else listens.

This file is run by its path, since a process with threads, such as NumPy's, cannot enter a user
namespace. It prints an empty line once the script has started, or else why it could not start.
Then it prints the script's exit status. It ends everything when its input is written to or closed,
and the kernel closes that however the audit dies.
"""

import ctypes
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil  # type: ignore[import-untyped, unused-ignore]

_NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
_NEW_MOUNTS, _NEW_HOSTNAME, _NEW_IPC = 0x20000, 0x4000000, 0x8000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1
_SET_CHILD_SUBREAPER = 36
_LARGEST_COPY = 2**24
_REFUSAL = (
    "this machine cannot confine the script, which takes Linux 5.12 with user namespaces allowed "
    "({}). --here (here=True) runs it unconfined, where it can replace your files and reach servers"
)


def main(folder: Path, command: list[str], variables: dict[str, str], here: bool) -> None:
    """Run the command until the audit hangs up, and then delete the audit's folder."""
    try:
        if here:
            _supervise(command, variables)
            return
        _enter_process_namespace()
        if os.fork():
            os.wait()
            return
        _confine(folder)
        _supervise(command, variables)
        os._exit(0)  # Only the parent still sees the real folder.
    except (OSError, AttributeError) as error:  # The C library of macOS has no `unshare`.
        _tell(_REFUSAL.format(error))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _supervise(command: list[str], variables: dict[str, str]) -> None:
    if sys.platform == "linux":  # Orphans become our children, whatever session they are in.
        _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        script = subprocess.Popen(
            command,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
        )
    except OSError as error:
        _tell(f"the command could not start: {error}")
        return
    _tell("")
    reaper = threading.Thread(target=_reap, args=[script.pid])
    reaper.start()
    os.read(sys.stdin.fileno(), 1)
    while reaper.is_alive():
        descendants = psutil.Process().children(recursive=True)
        # All stop before any dies, so none can notice and save what it learned from the stand-in.
        for action in (psutil.Process.suspend, psutil.Process.kill):
            for process in descendants:
                with suppress(psutil.Error):
                    action(process)
        reaper.join(0.05)
    with suppress(OSError):  # Outside Linux, orphans can be found only by their group.
        os.killpg(script.pid, signal.SIGKILL)


def _reap(script: int) -> None:
    """Wait for every descendant, so that its CPU time counts."""
    with suppress(ChildProcessError):
        while True:
            child, status = os.wait()
            if child == script:
                _tell(os.waitstatus_to_exitcode(status))


def _tell(news: object) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), os.fsencode(f"{news}\n"))


def _enter_process_namespace() -> None:
    user, group = os.geteuid(), os.getegid()
    try:  # In a user namespace, root would lose its right to read other users' files.
        _call("unshare", _NEW_PIDS)
    except PermissionError:
        _call("unshare", _NEW_USERS | _NEW_PIDS)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _confine(folder: Path) -> None:
    _call("unshare", _NEW_MOUNTS | _NEW_NETWORK | _NEW_HOSTNAME | _NEW_IPC)
    _mount("none", Path("/"), flags=_RECURSIVE | _PRIVATE)  # Or our mounts would show outside.
    socket.sethostname("localhost")  # torchrun, for one, connects to the machine by its name.
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))
    place, view = Path.cwd(), _View(folder / "scratch")
    view.show(Path("/"))
    _mount(folder / "hook", view.twin(folder / "hook"), flags=_BIND)
    os.chroot(view.twin(Path("/")))
    os.chdir(place)


class _View:
    """The machine's files as the script sees them. A socket among them leads to no server."""

    def __init__(self, scratch: Path) -> None:
        mounts = [Path(mount.mountpoint) for mount in psutil.disk_partitions(all=True)]
        workplaces = Path.cwd(), Path.home(), Path(tempfile.gettempdir()), Path("/var/tmp")
        self._workplaces = [path.resolve() for path in workplaces if os.access(path, os.W_OK)]
        self._above_mounts = {parent for mount in mounts for parent in mount.parents}
        places = [*mounts, *self._workplaces]
        self._known = {step for place in places for step in (place, *place.parents)} - {Path("/")}
        self._scratch = scratch
        scratch.mkdir()
        _mount("tmpfs", scratch, "tmpfs")

    def twin(self, path: Path) -> Path:
        return self._scratch / "root" / path.relative_to("/")

    def show(self, path: Path) -> None:
        twin = self.twin(path)
        if path.is_symlink():
            twin.symlink_to(path.readlink())
        elif path.is_file():  # No overlay can show a single file.
            if path.parent in self._workplaces and path.stat().st_size <= _LARGEST_COPY:
                shutil.copy2(path, twin)
            else:
                twin.touch()
                _bind_read_only(path, twin)
        elif path.is_dir():
            twin.mkdir()
            self._show_folder(path, twin)

    def _show_folder(self, path: Path, twin: Path) -> None:
        if path == Path("/proc"):
            _mount("proc", twin, "proc")
        elif path == Path("/sys"):
            _bind_read_only(path, twin)
        elif path == Path("/dev"):  # Devices, such as a GPU, do not work through an overlay.
            _bind_read_only(path, twin)
            self._overlay(path / "shm")
        elif path in self._above_mounts:  # An overlay cannot span mounts, so go entry by entry.
            known = [step for step in self._known if step.parent == path]  # It may forbid listing.
            for entry in {*known, *path.glob("*")}:
                try:
                    self.show(entry)
                except OSError:  # What the user cannot read, the script could not read either.
                    if os.access(entry, os.R_OK):
                        raise
        else:
            self._overlay(path)

    def _overlay(self, path: Path) -> None:
        layers = Path(tempfile.mkdtemp(dir=self._scratch))
        upper, work = layers / "upper", layers / "work"
        upper.mkdir()
        work.mkdir()
        # In a user namespace, the kernel cannot copy up a parent folder that someone else owns.
        workplaces = [place for place in self._workplaces if place.is_relative_to(path)]
        for place in workplaces:
            (upper / place.relative_to(path)).mkdir(parents=True, exist_ok=True)
        # Each is named by a descriptor, as a comma or colon in its path would split the options.
        handles = [os.open(layer, os.O_PATH) for layer in (path, upper, work)]
        options = "lowerdir=/proc/self/fd/{},upperdir=/proc/self/fd/{},workdir=/proc/self/fd/{}"
        try:
            _mount("overlay", self.twin(path), "overlay", options.format(*handles) + ",userxattr")
        except OSError:  # Some file systems, such as a boot partition's, take no overlay.
            if workplaces:
                raise
            _bind_read_only(path, self.twin(path))
        for handle in handles:
            os.close(handle)


def _bind_read_only(path: Path, twin: Path) -> None:
    _mount(path, twin, flags=_BIND | _RECURSIVE)
    change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_CWD, bytes(twin), _AT_RECURSIVE, change, len(change))


def _mount(
    source: str | Path, target: Path, kind: str = "", options: str = "", flags: int = 0
) -> None:
    _call("mount", os.fsencode(source), bytes(target), kind.encode(), flags, options.encode())


def _call(name: str, *arguments: Any) -> None:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*words):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), **json.loads(sys.argv[2]))
