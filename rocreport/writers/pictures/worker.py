"""Runs as a script in its own process, and answers pickled calls of vl-convert until its input closes."""

import os
import pickle
import signal
import sys


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the JavaScript engine prints must not end up among the replies.
    import vl_convert

    # Start the engine now, while the parent is still importing and reading.
    axis = {"field": "x", "type": "quantitative"}
    line = {"mark": "line", "encoding": {"x": axis, "y": axis}}
    vl_convert.vegalite_to_svg({"data": {"values": [{"x": 1}]}, "layer": [line]})
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = True, getattr(vl_convert, name)(**arguments)
        except Exception as error:
            reply = False, str(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
