import threading

import numpy as np
import pytest

from crossing_env.batch.threads import Threads


@pytest.mark.parametrize("num_threads", [1, 2, 3, 8])
@pytest.mark.parametrize("num_envs", [1, 513, 4099, 100_003])
def test_every_environment_is_run_once(num_threads, num_envs):
    def count(first, last, visits):
        visits[first:last] += 1
        return last

    threads, visits = Threads(num_threads, num_envs), np.zeros(num_envs, int)
    assert threads.run(count, (visits,)) == num_envs
    assert (visits == 1).all()
    threads.close()


def test_a_held_up_thread_is_helped_with_its_share():
    caller, end_reached, helped = threading.get_ident(), threading.Event(), []

    def hold_up_the_worker(first, last):
        if threading.get_ident() != caller:
            end_reached.wait(30)
        elif last == 16_384:
            helped.append(first)
            end_reached.set()
        return 0

    threads = Threads(2, 16_384)
    threads.run(hold_up_the_worker, ())
    threads.close()
    assert len(helped) == 1
    assert helped[0] > 8192
