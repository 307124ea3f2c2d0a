"""MicroPython's `time` as the Pico has it: ticks of 30 bits, here starting just before they wrap.

Time passes only by sleeping, so that what the firmware times does not depend on the machine's load.
"""

_PERIOD = 1 << 30
now_us = 1000 * _PERIOD - 500_000


def ticks_us():
    return now_us % _PERIOD


def ticks_ms():
    return now_us // 1000 % _PERIOD


def ticks_add(ticks, delta):
    return (ticks + delta) % _PERIOD


def ticks_diff(later, earlier):
    return (later - earlier + _PERIOD // 2) % _PERIOD - _PERIOD // 2


def sleep_us(duration):
    global now_us
    now_us += duration


def sleep_ms(duration):
    sleep_us(1000 * duration)
