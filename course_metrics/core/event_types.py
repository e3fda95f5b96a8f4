"""The kinds of event in a clickstream."""

from enum import IntEnum


class EventType(IntEnum):
    """The numbers are stored, so they never change. The public name is the member's, in lower case."""

    SLIDE = 1
    PLAY = 2
    PAUSE = 3
    SEEK = 4
    REPLAY = 5
    HEARTBEAT = 6
    UNIT_ENTER = 7
    UNIT_EXIT = 8
    LOGIN = 9
    LOGOUT = 10
    FOREGROUND = 11
    BACKGROUND = 12
