import threading
from contextlib import contextmanager

from pcgrl.studio.server import listen, make_server
from pcgrl.studio.store import WorkStore


@contextmanager
def serving(menu, port=0):
    with listen(port) as listener:
        server = make_server(menu, WorkStore())
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()
