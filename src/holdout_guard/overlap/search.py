"""Searches a corpus on all cores. One process reads and decompresses, and the others parse and match."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from holdout_guard.cases.hits import Hit, Passage
from holdout_guard.cases.index import CaseIndex
from holdout_guard.cases.matcher import Matcher
from holdout_guard.cases.search import is_data_file, record_text
from holdout_guard.content.gaps import Gap
from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.workers import become_worker, cores
from holdout_guard.overlap.corpus import Batch, records_of

_FEWEST_FOR_WORKERS = 4  # groups of batches; a smaller corpus is done before they could start
_GROUP = 1 << 19  # bytes


class Outcome(NamedTuple):
    path: str
    hits: list[Hit]
    last: int  # the number of the batch's last record
    gaps: list[Gap]


Task = list[tuple[Batch, bool]]  # each with whether it is training data


def search_batches(matcher: Matcher, task: Task) -> list[Outcome]:
    outcomes, passages = [], []
    for batch, is_training in task:
        gaps: list[Gap] = []
        hits: list[Hit] = []
        if batch.text and not batch.is_json:
            count = batch.text.count(b"\n") + (not batch.text.endswith(b"\n"))
            passages.append(Passage(batch.text, batch.first, False, is_data_file(batch.path)))
        else:
            records = records_of(batch, gaps)
            count, text = len(records), "\n".join(map(record_text, records))
            passages.append(Passage(text.encode("utf-8", "replace"), batch.first, True, True))
            for number, record in enumerate(records, batch.first) if is_training or matcher.index.tables else ():
                hits += matcher.in_record(number, record, keys=is_training)
        outcomes.append(Outcome(batch.path, hits, batch.first + count - 1, gaps))
    for number, hit in matcher.in_text(passages):
        outcomes[number].hits.append(hit)
    return outcomes


_worker: list[Matcher] = []


def _start_worker(stored: bytes) -> None:
    become_worker()
    _worker.append(Matcher(CaseIndex(stored)))


def _work(task: Task) -> list[Outcome]:
    return search_batches(_worker[0], task)


def search(matcher: Matcher, batches: Iterator[tuple[Batch, bool]]) -> Iterator[Outcome]:
    """Only a few batches are under way at any time, so memory does not grow with the corpus."""
    tasks = _grouped(batches)
    first = list(islice(tasks, _FEWEST_FOR_WORKERS))
    if len(first) < _FEWEST_FOR_WORKERS or cores() == 1:
        for task in chain(first, tasks):
            yield from search_batches(matcher, task)
        return
    pool = ProcessPoolExecutor(cores(), initializer=_start_worker, initargs=(bytes(matcher.index.stored),))
    under_way: deque[Future[list[Outcome]]] = deque()
    try:
        for task in chain(first, tasks):
            under_way.append(pool.submit(_work, task))
            if len(under_way) > 3 * cores():
                yield from under_way.popleft().result()
        for future in under_way:
            yield from future.result()
    except BrokenExecutor:
        raise CannotCheck("a process of the search was killed, perhaps because memory ran out") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _grouped(batches: Iterator[tuple[Batch, bool]]) -> Iterator[Task]:
    """Small files travel together."""
    task: Task = []
    size = 0
    for batch in batches:
        task.append(batch)
        size += 200 + len(batch[0].text) + 1000 * len(batch[0].records)
        if size >= _GROUP:
            yield task
            task, size = [], 0
    if task:
        yield task
