"""Linking kernels and some C into a library for any platform, with the compiler in the `ziglang` package."""

import logging
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from pcgrl.errors import PcgrlError
from pcgrl.runtime import kernel_cache
from pcgrl.runtime.loader import Signature
from pcgrl.runtime.platforms import Platform
from pcgrl.runtime.workers import CompileJob, compile_jobs

log = logging.getLogger("pcgrl")


def symbol_of(signature: Signature) -> str:
    """A kernel's name in C."""
    kernel, forms = signature
    name = kernel.py_func.__name__
    return (
        f"kernel_{name.strip('_')}_{kernel_cache.digest((kernel.py_func.__module__, name, kernel.fingerprint, forms))}"
    )


def object_files(signatures: Collection[Signature], platforms: Collection[Platform]) -> dict[Platform, list[bytes]]:
    """From the kernel cache, or else compiled on every core."""
    jobs = [CompileJob(*each, symbol_of(each), platform) for each in signatures for platform in platforms]
    codes = {job: kernel_cache.read(_cache_name(job)) for job in jobs}
    if missing := [job for job in jobs if not codes[job]]:
        log.info(
            "Compiling %d kernels for %d platform(s). They are kept for next time.", len(signatures), len(platforms)
        )
    with closing(compile_jobs(missing)) as results:
        for job, code in results:
            kernel_cache.write(_cache_name(job), code)
            codes[job] = code
    return {platform: [codes[job] or b"" for job in jobs if job.platform == platform] for platform in platforms}


def _cache_name(job: CompileJob) -> str:
    return f"{job.symbol}-{kernel_cache.digest(job.platform)}"


def link(name: str, platform: Platform, sources: Mapping[str, str], objects: list[bytes]) -> dict[str, bytes]:
    """The library's files by name: for Windows, an import library too. `sources` has C files and their headers."""
    library = platform.files(name)[0]
    if platform.is_web:
        flags = ["-nostdlib", "-mbulk-memory", "-Wl,--no-entry", "-Wl,--export-dynamic", "-fvisibility=hidden"]
    elif library.endswith(".dll"):
        flags = ["-shared", f"-Wl,--out-implib,{name}.lib"]
    else:
        own_name = f"-install_name,@rpath/{library}" if library.endswith(".dylib") else f"-soname,{library}"
        flags = ["-shared", "-fPIC", "-fvisibility=hidden", f"-Wl,{own_name}"]
    with tempfile.TemporaryDirectory() as folder:
        inputs = {file: text.encode() for file, text in sources.items()}
        inputs |= {f"{number}.o": code for number, code in enumerate(objects)}
        for file, data in inputs.items():
            Path(folder, file).write_bytes(data)
        command = [sys.executable, "-P", "-m", "ziglang", "cc", "-target", platform.zig_target, "-O2", "-s", *flags]
        command += ["-o", library, *(file for file in inputs if not file.endswith(".h"))]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise PcgrlError(f"Zig could not link the library for {platform.name}: {done.stderr.strip():.1000}")
        return {file: Path(folder, file).read_bytes() for file in platform.files(name)}
