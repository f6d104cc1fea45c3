"""All that a command writes. Stored text passes through here, so it cannot steer the terminal."""

import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

import click

from keepsake.model.validation import printable

_PROGRESS_STEPS = 1000


class OwnTerminalNeededError(Exception):
    """The service cannot run this command, so the process that sent it will."""


class _AnswerNeededError(Exception):
    pass


@dataclass
class RemoteTerminal:
    """The terminal of a command that the service runs.

    A command asks before it changes anything. So it can end at a question or at reading its
    input, and run again from the start with the answer.
    """

    is_attended: bool
    answers: dict[str, bool]
    typed: bytes | None
    output: list[tuple[bool, str]] = field(default_factory=list)
    """Each text, after whether it is a notice."""
    question: str = ""
    input_size: int = 0

    @contextmanager
    def in_use(self) -> Iterator["RemoteTerminal"]:
        before = _remote.set(self)
        try:
            with suppress(_AnswerNeededError):
                yield self
        finally:
            _remote.reset(before)

    def agrees(self, question: str) -> bool:
        if question not in self.answers:
            self.question = question
            raise _AnswerNeededError
        # The earlier run has shown it.
        self.output.clear()
        return self.answers[question]

    def read(self, size: int) -> bytes:
        if self.typed is None:
            self.input_size = size
            raise _AnswerNeededError
        return self.typed


_remote: ContextVar[RemoteTerminal | None] = ContextVar("remote", default=None)


def require_own() -> None:
    if _remote.get():
        raise OwnTerminalNeededError


def read(size: int) -> bytes:
    remote = _remote.get()
    return remote.read(size) if remote else sys.stdin.buffer.read(size)


def write(parts: Iterable[str]) -> None:
    """A file's text on standard output: UTF-8, whatever the locale."""
    text = printable("".join(parts))
    if remote := _remote.get():
        remote.output.append((False, text))
    else:
        click.echo(text.encode(errors="replace"), nl=False)


def show(lines: Iterable[str]) -> None:
    write(f"{line}\n" for line in lines)


def show_json(value: object) -> None:
    """An iterator is written as a list, so a long one costs nothing unless JSON is asked for."""
    show([json.dumps(value, ensure_ascii=False, default=list)])


def tell(message: str) -> None:
    """Notices go to standard error, so that they never spoil a pipe."""
    if remote := _remote.get():
        remote.output.append((True, printable(message)))
    else:
        click.echo(printable(message), err=True)


def is_attended() -> bool:
    remote = _remote.get()
    return remote.is_attended if remote else sys.stdin.isatty() or sys.stderr.isatty()


def ask_secret(prompt: str, *, twice: bool = False) -> str:
    with interrupted_by(signal.SIGINT):
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))


def ask(
    question: str, default: str, *, kind: click.Choice[str] | None = None, hidden: bool = False
) -> str:
    with interrupted_by(signal.SIGINT):
        answer = click.prompt(
            printable(question), default, hidden, type=kind, show_default=bool(default), err=True
        )
    return str(answer).strip()


def agrees(question: str) -> bool:
    """The end of input counts as no."""
    if remote := _remote.get():
        return remote.agrees(question)
    with interrupted_by(signal.SIGINT):
        try:
            return click.confirm(printable(question), err=True)
        except click.Abort:
            tell("")
            return False


@contextmanager
def interrupted_by(*numbers: int) -> Iterator[None]:
    """Raise KeyboardInterrupt at these signals. asyncio would wait for a blocking call to end."""
    require_own()
    earlier = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal. It is given the share that is done."""
    with click.progressbar(
        length=_PROGRESS_STEPS,
        label=printable(label),
        file=sys.stderr,
        hidden=bool(_remote.get()) or not sys.stderr.isatty(),
    ) as bar:

        def advance(share: float) -> None:
            bar.update(max(int(share * _PROGRESS_STEPS) - bar.pos, 0))

        yield advance
        advance(1)
