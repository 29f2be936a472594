"""Lets a program work for a fixed time, however fast or loaded the machine is."""

import itertools
import time

SECONDS = 20


def steps(seconds=SECONDS):
    end = time.monotonic() + seconds
    return itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())
