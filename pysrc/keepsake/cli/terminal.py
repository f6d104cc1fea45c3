"""All that a command writes. Stored text passes through here, so it cannot steer the terminal."""

import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from keepsake.model.validation import printable

_PROGRESS_STEPS = 1000


def write(parts: Iterable[str]) -> None:
    """A file's text on standard output: UTF-8, whatever the locale."""
    click.echo(printable("".join(parts)).encode(errors="replace"), nl=False)


def show(lines: Iterable[str]) -> None:
    write(f"{line}\n" for line in lines)


def show_json(value: object) -> None:
    """An iterator is written as a list, so a long one costs nothing unless JSON is asked for."""
    show([json.dumps(value, ensure_ascii=False, default=list)])


def tell(message: str) -> None:
    """Notices go to standard error, so that they never spoil a pipe."""
    click.echo(printable(message), err=True)


def is_attended() -> bool:
    return sys.stdin.isatty() or sys.stderr.isatty()


def ask_secret(prompt: str, *, twice: bool = False) -> str:
    with interrupted_by(signal.SIGINT):
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))


def agrees(question: str) -> bool:
    """The end of input counts as no."""
    with interrupted_by(signal.SIGINT):
        try:
            return click.confirm(printable(question), err=True)
        except click.Abort:
            tell("")
            return False


@contextmanager
def interrupted_by(*numbers: int) -> Iterator[None]:
    """Raise KeyboardInterrupt at these signals. asyncio would wait for a blocking call to end."""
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
        hidden=not sys.stderr.isatty(),
    ) as bar:

        def advance(share: float) -> None:
            bar.update(max(int(share * _PROGRESS_STEPS) - bar.pos, 0))

        yield advance
        advance(1)
