"""Injects a seed's faults from a thread of its own, as fast as the work's progress allows."""

import threading
import time
from random import Random

_MEAN_GAP_SECONDS = 0.5


class Injector(threading.Thread):
    """Injects faults until it has reached `allowed`, which the soak raises as tasks finish.

    So the faults come in bursts, and can never keep the work from moving for good.
    """

    def __init__(self, faults, seed, count, log):
        super().__init__(daemon=True)
        self.allowed, self.error = 0, None
        self._faults, self._seed, self._log = faults, seed, log
        self._kinds = draw(Random(f"{seed} faults"), faults.weights, count)
        self._finishing = threading.Event()

    def finish(self):
        """Stop injecting, and wait until every fault is repaired."""
        self._finishing.set()
        self.join()

    def run(self):
        try:
            for number, kind in enumerate(self._kinds):
                # Each fault has its own numbers, so one that finds no target changes no other.
                random = Random(f"{self._seed} fault {number}")
                if not self._wait_for_turn(number, random.expovariate(1 / _MEAN_GAP_SECONDS)):
                    break
                if fault := self._faults.inject(kind, random):
                    line = f"{fault.at:%T.%f} {kind} {fault.target} for {fault.seconds:.1f} s"
                    print(line, file=self._log, flush=True)
            while not self._finishing.wait(0.1):
                self._faults.repair()
            while self._faults.active:
                self._faults.repair(everything=True)
                time.sleep(0.1)
        except Exception as error:
            self.error = error

    def _wait_for_turn(self, number, gap):
        due = time.monotonic() + gap
        while not self._finishing.wait(0.05):
            self._faults.repair()
            if number < self.allowed and time.monotonic() >= due:
                return True
        return False


def draw(random, weights, count):
    """Draw this many kinds in a random order. Every kind occurs, if the count is large enough."""
    kinds = random.sample(list(weights), len(weights))
    kinds += random.choices(list(weights), list(weights.values()), k=count)
    return random.sample(kinds[:count], count)
