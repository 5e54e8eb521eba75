"""Numba's translation of one function to LLVM's IR, without the work that kernels never need.

Numba's own settings and contexts are left as they are, since the user's program may use it too.
"""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import compiler, typed_passes, types, untyped_passes
from numba.core.codegen import CodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from pcgrl.runtime.lowering import KernelLowering

_UNNEEDED_PASSES = (
    # Kernels have no closures and no array expressions, and these analyse the whole function to look for some.
    untyped_passes.InlineClosureLikes,
    typed_passes.NopythonRewrites,
    # This ends each variable's life with a `del`, which only reference counting needs.
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
)


def translate(function: Callable[..., Any], arguments: tuple[Any, ...], result: Any) -> Any:
    """Numba's `CompileResult` for these types, with the IR in a `KernelLibrary`. A `result` of None is inferred."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    # Without numba's runtime there is no reference counting, which would cost more than a small flood does.
    flags.nrt = False
    flags.error_model = "numpy"
    typing, library = typing_context(), KernelLibrary(function.__name__)
    target = cpu_target.target_context.subtarget(typing_context=typing)
    translated = compiler.compile_extra(typing, target, function, arguments, result, flags, {}, library, _Pipeline)
    library.function_name = translated.fndesc.llvm_func_name
    return translated


class KernelLibrary(CodeLibrary):
    """One kernel's IR, and the libraries that it calls. Numba's own kind of library would also optimise them."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.function_name = ""
        self.callees: list[Any] = []
        """One entry for each call."""
        self._text = ""

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:
            self.callees.append(library)

    def add_ir_module(self, module: Any) -> None:
        self._text += str(module)

    def get_llvm_str(self) -> str:
        return self._text

    finalize = get_function = get_asm_str = None


@cache
def typing_context() -> Any:
    """A view of numba's typing context that resolves each call, such as `int64 + int64`, only once."""
    # In numba's own order, which decides which of two implementations of a function it tries first.
    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()
    context = copy.copy(cpu_target.typing_context)
    resolve = context.resolve_function_type
    signatures: dict[Any, Any] = {}

    def resolve_once(function: Any, arguments: Any, keywords: Any) -> Any:
        # Numba's own operations, such as "static_getitem", have arguments that cannot be hashed.
        if keywords or not isinstance(function, types.Type):
            return resolve(function, arguments, keywords)
        call = function, *arguments
        if signatures.get(call) is None:
            signatures[call] = resolve(function, arguments, keywords)
        return signatures[call]

    context.resolve_function_type = resolve_once
    return context


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):
    _name = "pcgrl_lowering"
    lowering_class = KernelLowering


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for step, description in compiler.DefaultPassBuilder.define_nopython_pipeline(self.state).passes:
            if step not in _UNNEEDED_PASSES:
                manager.add_pass(_LoweringPass if step is typed_passes.NativeLowering else step, description)
        manager.finalize()
        return [manager]
