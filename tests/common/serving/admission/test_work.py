import itertools
import threading
import time
from contextlib import closing

import pytest
from structlog.contextvars import bound_contextvars, get_contextvars

from seqbits.errors import Cancelled, InvalidInput
from seqbits_common.serving.admission.work import Work
from tests.servers import wait_until


@pytest.fixture
def work():
    with closing(Work(3)) as work:
        yield work


def results(mapped):
    return (result for result in mapped if result is not None)


def test_results_keep_the_order_of_the_items(work):
    def slower_first(item):
        time.sleep((6 - item) / 200)
        return item

    assert list(results(work.map(slower_first, range(6)))) == list(range(6))


def test_only_a_few_items_are_drawn_ahead(work):
    items = itertools.count()
    next(work.map(str, items))
    time.sleep(0.2)
    assert next(items) < 10


def test_a_result_does_not_wait_for_the_next_item_and_idleness_is_reported(work):
    more = threading.Event()

    def items():
        yield 1
        more.wait()

    mapped = work.map(str, items())
    assert [next(results(mapped)), next(mapped)] == ["1", None]
    more.set()


def test_an_error_in_the_items_reaches_the_caller(work):
    def items():
        yield 1
        raise InvalidInput("bad")

    with pytest.raises(InvalidInput):
        list(work.map(str, items()))


def test_closing_stops_the_tasks_and_their_threads():
    def endless(_):
        while True:
            work.check()
            time.sleep(0.01)

    before = set(threading.enumerate())
    with closing(Work(2)) as work:
        mapped = work.map(endless, itertools.count())
        assert next(mapped) is None
    with pytest.raises(Cancelled):
        next(mapped)
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_tasks_log_under_the_id_of_their_request():
    with bound_contextvars(request_id="r1"), closing(Work(2)) as work:
        seen = work.map(lambda _: get_contextvars()["request_id"], range(3))
        assert list(filter(None, seen)) == ["r1"] * 3
