"""Call a function in a new process, optionally under another interpreter.

rbms runs on an older Python than rbmlib, so neither this module nor a peer's backend may import
rbmlib or use syntax that is newer than Python 3.14.
"""

import pickle
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IDLE_SECONDS = 0.15  # between two libraries' runs, for the threads of the first to stop spinning


def add_interpreter_option(parser):
    """Add --rbms-python, whose default is the environment that `make peers` creates."""
    parser.add_argument(
        "--rbms-python",
        type=Path,
        default=ROOT / "_build" / "rbms" / "bin" / "python",
        help="the interpreter of the environment that has rbms (default: %(default)s)",
    )


def get_interpreter(backend, rbms_python):
    """Return the interpreter that runs `backend`."""
    if backend != "rbms":
        return Path(sys.executable)
    if not rbms_python.is_file():
        sys.exit(f"{rbms_python} does not exist; run `make peers`, or pass --rbms-python.")
    return rbms_python.absolute()  # resolve() would follow the symlink out of the environment.


@contextmanager
def start_worker(interpreter):
    """Yield a function that returns `function(*arguments)`, computed by one new process."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([interpreter, "-m", __name__], cwd=ROOT, **pipes) as process:

        def call_function(function, *arguments):
            write_message(process.stdin, (function, arguments))
            return pickle.load(process.stdout)

        yield call_function


def call_in_subprocess(interpreter, function, *arguments):
    """Return `function(*arguments)`, computed by `interpreter`."""
    with start_worker(interpreter) as call_function:
        return call_function(function, *arguments)


def write_message(pipe, message):
    pickle.dump(message, pipe)
    pipe.flush()


def serve_calls():
    """Answer each pickled call on standard input. What a call prints goes to standard error."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek():
        function, arguments = pickle.load(sys.stdin.buffer)
        write_message(replies, function(*arguments))


if __name__ == "__main__":
    serve_calls()
