import importlib.util
import os
import socket
import stat
import sys

from kiln import __version__
from kiln.cluster.channel import Channel, JobError


def serve(channel: Channel) -> None:
    greeting = channel.receive()
    if greeting is None:
        return
    if greeting.subject != __version__:
        raise JobError(f"the command is kiln {greeting.subject}, but {sys.executable} has kiln {__version__}; "
                       "name another Python in KILN_PYTHON")
    if importlib.util.find_spec("ray") is None:
        raise JobError(f'--ray needs Ray, which {sys.executable} lacks; install the extra "kiln-cuda[ray]", '
                       "or conda-forge's ray-core")
    # Before its first task Ray imports Arrow, and NumPy with it, if they are there. Only bytes travel here.
    sys.modules["pyarrow"] = None  # type: ignore[assignment]
    from kiln.cluster.connection import connected
    from kiln.cluster.rounds import Rounds

    with connected(os.fsdecode(greeting.body)):
        rounds = Rounds(channel)
        while parcel := channel.receive():
            rounds.run(parcel.body, [int(size) for size in parcel.subject.split()])
            channel.send("end")


def main() -> int:
    if not stat.S_ISSOCK(os.fstat(0).st_mode):
        print('The kiln command runs this by itself. Use "kiln prewarm FILE... --ray ADDRESS".', file=sys.stderr)
        return 2
    channel = Channel(socket.socket(fileno=os.dup(0)))
    channel.send("hello")
    try:
        serve(channel)
    except JobError as error:
        channel.send("error", body=str(error))
        return 1
    return 0


if __name__ == "__main__":
    status = main()
    # The command is waiting, and the interpreter would take a while to unload Ray.
    sys.stderr.flush()
    os._exit(status)
