"""Getting kernels' code into this process: from the cache if it is there, and else from the compiler."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import closing

from pcgrl.runtime import kernel_cache
from pcgrl.runtime.arguments import Form
from pcgrl.runtime.compile_time import compiling
from pcgrl.runtime.definition import KernelDefinition

Signature = tuple[KernelDefinition, tuple[Form, ...]]
"""A kernel, and the forms of its arguments. Each signature is compiled on its own."""

# Kernels that are compiled within this many seconds of each other are one wait, and get one message.
_ONE_WAIT = 10

# One thread at a time loads or compiles.
lock = threading.RLock()
addresses: dict[Signature, int] = {}
"""The address of the code of each signature that has been loaded."""
_last_compiled = -float("inf")

if hasattr(os, "register_at_fork"):
    # A child that was forked while another thread compiled would wait for that thread for ever.
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def load(signatures: Iterable[Signature]) -> None:
    """Add these signatures to `addresses`. Those that the cache lacks are compiled in parallel."""
    # Importing LLVM takes time, which a program that calls no kernel need not spend.
    from pcgrl.runtime import machine

    with lock:
        missing = {}
        for signature in dict.fromkeys(signatures):
            if signature in addresses:
                continue
            symbol = _symbol(*signature)
            if signature[0].fingerprint and (code := kernel_cache.read(symbol)):
                addresses[signature] = machine.link(code, symbol)
            else:
                missing[signature] = symbol
        if missing:
            _compile(missing)


def _symbol(kernel: KernelDefinition, forms: tuple[Form, ...]) -> str:
    """The name of the compiled function, and of its file in the cache."""
    function = kernel.py_func
    # Kernels from outside this package are never cached, but two of them may have the same name.
    version = kernel.fingerprint or id(kernel)
    symbol = f"{function.__module__.removeprefix('pcgrl.')}.{function.__name__}-{kernel_cache.digest((version, forms))}"
    return symbol.encode("ascii", "backslashreplace").decode()


@compiling()
def _compile(symbols: dict[Signature, str]) -> None:
    from pcgrl.runtime import machine
    from pcgrl.runtime.workers import CompileJob, compile_jobs

    global _last_compiled
    if time.monotonic() - _last_compiled > _ONE_WAIT:
        kept = "They are kept for next time" if kernel_cache.is_writable() else "Set XDG_CACHE_HOME to keep them"
        logging.getLogger("pcgrl").info(
            "Compiling the kernels that this game needs, for up to half a minute. %s.", kept
        )
    with closing(compile_jobs([CompileJob(*signature, symbol) for signature, symbol in symbols.items()])) as results:
        for (kernel, forms, symbol, _), code in results:
            if kernel.fingerprint:
                kernel_cache.write(symbol, code)
            addresses[kernel, forms] = machine.link(code, symbol)
            _last_compiled = time.monotonic()
