"""Independent random streams from one seed."""

from enum import IntEnum


class Stream(IntEnum):
    """`np.random.default_rng((seed, stream, ...))` gives each purpose numbers of its own."""

    PLAY = 1
    EVALUATION = 2
    LEARNER = 3
    CLUSTER_PLAY = 4
    TEST = 5
    NOISE = 6
