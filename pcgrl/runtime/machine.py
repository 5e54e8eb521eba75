"""This machine as LLVM sees it, and loading object code into the process. It needs llvmlite, but not numba."""

import os
from functools import cache
from typing import Any

from llvmlite import binding


@cache
def cpu() -> tuple[str, str, str]:
    """The platform, the CPU's name and its features. Numba's variables can name others."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = os.environ.get("NUMBA_CPU_NAME"), os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        try:
            features = "" if name else binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot list them on every platform.
            features = ""
    return binding.get_process_triple(), name or binding.get_host_cpu_name(), features


def target_machine(triple: str, name: str, features: str) -> Any:
    """A new target machine for a CPU such as `cpu` describes, with the options of numba's own."""
    target = binding.Target.from_triple(triple)
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(name, features, reloc=relocation, codemodel="jitdefault", jit=True)


def link(object_code: bytes, symbol: str) -> int:
    """Load object code for as long as the process lives, and return the address of one of its functions."""
    linker = _linker()
    linker.add_object_file(binding.ObjectFileRef.from_data(object_code))
    linker.finalize_object()
    return linker.get_function_address(symbol)


@cache
def _linker() -> Any:
    machine = target_machine(*cpu())
    binding.check_jit_execution()
    return binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
