"""Running a relay: its socket, database, first token and workers."""

import gc

# Each process of a relay imports this first. At the usual threshold, collections take a quarter of its start.
gc.set_threshold(10_000)
