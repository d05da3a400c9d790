"""One ssh connection to a shell on the far side, which answers any number of requests.

A request is shell text. Its answer is a series of fields, each ended by a random mark that no log can hold by chance.
"""

import os
import select
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from explorer.errors import ExploreError
from explorer.source.decompress import Damaged, Stream, decompress
from explorer.text import one_line, printable

POLL_SECONDS = 0.1
QUIET_LOGIN_SECONDS = 2.0  # a login that takes longer may be waiting for the user to act on what ssh printed
EXIT_WAIT_SECONDS = 2.0
LONGEST_FIELD = 1 << 20
KEPT_COMPLAINTS = 8192

# The user's configuration applies, apart from what suits only an interactive login.
_OPTIONS = ("-T", "-C", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oServerAliveInterval=15")

# gzip is used as well as ssh -C, which servers may refuse and shared connections ignore.
_GREETING = """
LC_ALL=C; CDPATH=; M={mark}; export LC_ALL M; unset GZIP QUOTING_STYLE
if gzip -1 </dev/null >/dev/null 2>&1; then P='gzip -1'; else P=cat; fi
printf %s "$M" "$P" "$M"
"""


class Session:
    """Shared by all inputs on one host, so that a password is asked for once."""

    def __init__(self, destination: str) -> None:
        self.destination = destination
        self._mark = f"=={os.urandom(16).hex()}==".encode()
        self._process: subprocess.Popen[bytes] | None = None
        self._stream = Stream(iter(()))
        self._complaints = b""
        self._failure: ExploreError | None = None
        self._waiting: Callable[[], None] = lambda: None
        self._turn = threading.RLock()

    def connect(self, *, may_prompt: bool, waiting: Callable[[], None] | None = None) -> None:
        """Log in, unless that is done. Without `may_prompt`, ssh has no terminal to ask on."""
        with self._turn:
            if self._process is not None:
                return
            self._process = _start(self.destination, may_prompt)
            self._stream = Stream(self._receive())
            with self._exchange(_GREETING.format(mark=self._mark.decode()), waiting or self._relay_from_now()):
                for _ in self.chunks():  # whatever the user's login scripts print
                    pass
                if self.field() != "cat":
                    self._stream = Stream(decompress("gzip", self._stream))
                self._complaints = b""  # a login banner is not the reason for a later failure

    @contextmanager
    def request(self, script: str, waiting: Callable[[], None]) -> Iterator[None]:
        """Run `script`, whose fields the caller must read to the last. `waiting` is called often and may raise."""
        with self._exchange(f"(\n{script}\n) </dev/null 2>/dev/null | $P\n", waiting):
            yield

    def chunks(self) -> Iterator[bytes]:
        """Yield one field of any size."""
        return self._stream.until(self._mark)

    def field_bytes(self) -> bytes:
        data = b""
        for chunk in self.chunks():
            data += chunk
            if len(data) > LONGEST_FIELD:
                raise Damaged("a field is too long")
        return data

    def field(self) -> str:
        return os.fsdecode(self.field_bytes())

    def close(self) -> None:
        """End ssh. Any thread may call it; a request under way then fails."""
        self._failure = self._failure or ExploreError(f"{self.destination}: the connection is closed")
        if process := self._process:
            process.terminate()
            try:
                process.wait(EXIT_WAIT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if self._turn.acquire(timeout=EXIT_WAIT_SECONDS):
                for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                    pipe.close()
                self._turn.release()

    @property
    def failed(self) -> bool:
        return self._failure is not None

    @contextmanager
    def _exchange(self, text: str, waiting: Callable[[], None]) -> Iterator[None]:
        with self._turn:
            if self._failure:
                raise self._failure
            assert self._process and self._process.stdin
            self._waiting = waiting
            try:
                with suppress(BrokenPipeError):  # reading the answer then gives ssh's reason
                    rest = memoryview(os.fsencode(text))
                    while rest:
                        rest = rest[self._process.stdin.write(rest) :]
                yield
            except BaseException as error:
                # Half an answer is still on its way, so the connection is of no further use.
                if isinstance(error, ExploreError):
                    self._failure = error
                elif isinstance(error, Damaged | ValueError):
                    self._failure = ExploreError(f"{self.destination}: its shell gave an answer that cannot be read")
                    self.close()
                    raise self._failure from None
                self.close()
                raise

    def _receive(self) -> Iterator[bytes]:
        assert self._process and self._process.stdout and self._process.stderr
        output, errors = self._process.stdout.fileno(), self._process.stderr.fileno()
        watched = [output, errors]
        while not self._failure:
            self._waiting()
            ready = select.select(watched, [], [], POLL_SECONDS)[0]
            if errors in ready and not self._hear(errors):
                watched.remove(errors)
            if output in ready:
                if not (data := os.read(output, 1 << 16)):
                    break
                yield data
        raise self._failure or ExploreError(f"{self.destination}: {self._reason(self._process, errors)}")

    def _hear(self, errors: int) -> bool:
        said = os.read(errors, KEPT_COMPLAINTS)
        self._complaints = (self._complaints + said)[-KEPT_COMPLAINTS:]
        return bool(said)

    def _reason(self, process: "subprocess.Popen[bytes]", errors: int) -> str:
        with suppress(subprocess.TimeoutExpired):
            process.wait(EXIT_WAIT_SECONDS)
        # A master connection that ssh left in the background keeps this pipe open, so its end is not waited for.
        while select.select([errors], [], [], 0)[0] and self._hear(errors):
            pass
        lines = [line for line in self._complaints.decode(errors="replace").splitlines() if line.strip()]
        return one_line(" ".join(lines[-2:]), 400) or f"the connection ended (ssh's exit status: {process.returncode})"

    def _relay_from_now(self) -> Callable[[], None]:
        """Show what ssh prints during a slow login, such as the link of a second factor."""
        quiet_until = time.monotonic() + QUIET_LOGIN_SECONDS
        shown = b""

        def relay() -> None:
            nonlocal shown
            if time.monotonic() > quiet_until and self._complaints != shown and sys.stderr.isatty():
                news, shown = self._complaints.removeprefix(shown), self._complaints
                print(printable(news.decode(errors="replace")), end="", file=sys.stderr, flush=True)

        return relay


def _start(destination: str, may_prompt: bool) -> "subprocess.Popen[bytes]":
    setting = os.environ.get("EXPLORE_SSH", "").strip() or "ssh"
    batch = () if may_prompt else ("-oBatchMode=yes",)
    try:
        command = [*shlex.split(setting), *_OPTIONS, *batch, "--", destination, "exec sh"]
        pipe = subprocess.PIPE
        # A jump host does not inherit BatchMode, but in a session of its own it has no terminal either.
        return subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=not may_prompt)
    except (OSError, ValueError) as error:
        raise ExploreError(
            f"cannot run {setting} to reach {destination}: {getattr(error, 'strerror', error)}"
        ) from None


_shared: dict[str, Session] = {}
_users: dict[Session, int] = {}
_registry = threading.Lock()


def borrow_session(destination: str) -> Session:
    """Return the session for a host, not yet connected if it is new."""
    with _registry:
        if destination not in _shared or _shared[destination].failed:
            _shared[destination] = Session(destination)
        session = _shared[destination]
        _users[session] = _users.get(session, 0) + 1
        return session


def return_session(session: Session) -> None:
    """Close the session if this was its last user."""
    with _registry:
        _users[session] -= 1
        if _users[session]:
            return
        del _users[session]
    session.close()
