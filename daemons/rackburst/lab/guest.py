"""Becomes the command of `lab exec`. nsenter, which waits for it, passes no signal on."""

import ctypes
import os
import signal
import sys

_SIGNAL_AT_PARENTS_DEATH = 1  # PR_SET_PDEATHSIG

if __name__ == "__main__":
    ctypes.CDLL(None).prctl(_SIGNAL_AT_PARENTS_DEATH, int(signal.SIGTERM))
    for ignored in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except (OSError, ValueError) as error:
        print(
            f"rackburst: Cannot run {sys.argv[1]!r} in the lab: {error}\n"
            "Fix: Give the command and each of its arguments as separate words.",
            file=sys.stderr,
        )
        sys.exit(127)
