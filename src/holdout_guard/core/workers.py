"""Shares work among the processor's cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")
_MOST_CORES = 61  # Windows allows a pool no more processes.
_MOST_COPIES = 8  # Each needs as much memory as this process.


def cores() -> int:
    """Counts the cores that this process may use, which under a cluster's scheduler are fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MOST_CORES)
    return min(os.cpu_count() or 1, _MOST_CORES)


def become_worker() -> None:
    """Makes this process ignore Ctrl-C, and end when its parent does.

    The main process hears Ctrl-C, and stops its workers. If it is killed, each has to notice that by itself.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def shared_out(work: Callable[[Sequence[Item]], list[Output]], items: Sequence[Item]) -> list[Output]:
    """Returns the results of `work` on all items, in no useful order. Forked copies of this process take a share each.

    If a copy fails in any way, this process does its share, so no result is lost and an error is raised here.
    """
    count = min(cores(), _MOST_COPIES)
    if count == 1 or sys.platform != "linux" or threading.active_count() > 1:  # Otherwise a fork is not safe.
        return work(items)
    own, *others = (items[start::count] for start in range(count))
    with ExitStack() as stack:
        pipes = [_started(work, share, stack) for share in others]
        results = work(own)
        for share, pipe in zip(others, pipes, strict=True):
            try:
                results += pipe.recv()
            except (EOFError, OSError):
                results += work(share)
        return results


def _started(work: Callable[[Sequence[Item]], list[Output]], share: Sequence[Item], stack: ExitStack) -> Connection:
    """Forks a copy to do the share, and returns the pipe on which its results come."""
    context = get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve() -> None:
        become_worker()
        receiver.close()
        with suppress(Exception):
            sender.send(work(share))

    stack.enter_context(receiver)
    with sender, suppress(OSError):
        process = context.Process(target=serve)
        process.start()
        stack.callback(process.join)
        stack.callback(process.kill)
    return receiver
