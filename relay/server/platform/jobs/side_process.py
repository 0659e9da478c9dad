"""The process that `process_pool` starts. It ends when its worker does, since its input then closes."""

import os
import pickle
import signal
import sys
import traceback


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # When processors are short, polls come first.
    os.nice(5)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        call = pickle.load(sys.stdin.buffer)
        answer: tuple[object, str | None]
        try:
            answer = call(), None
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            answer = None, f"{type(error).__name__} at {place.filename}:{place.lineno}"
        sys.stdout.buffer.write(pickle.dumps(answer))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
