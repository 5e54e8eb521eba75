"""From a kernel to object code that runs without numba. It is imported only when something has to be compiled.

Numba turns each kernel into LLVM's IR, once a process. By itself it would also optimise and assemble each one, and
again inside every caller. Here only a whole entry point is optimised and assembled.
"""

import gc
import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from pcgrl.runtime import machine
from pcgrl.runtime.arguments import Form
from pcgrl.runtime.definition import KernelDefinition
from pcgrl.runtime.pipeline import KernelLibrary, translate, typing_context
from pcgrl.runtime.platforms import Platform
from pcgrl.runtime.table_type import WORD, read, type_of

_DECLARED_RESULTS = {None: types.none, bool: types.boolean, int: types.int64, float: types.float64}
# How the symbols of numba's runtime begin, and those of Python's API, which needs the GIL. Any other symbol is the C
# library's. Those cannot be listed, since LLVM adds calls of whatever the target has, such as macOS's memset_pattern16.
_RUNTIME_PREFIXES = ("numba", "ZN5numba", "NRT_", "nrt_", "Py")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Numba makes many objects and keeps most, so looking for garbage among them would be a sixth of the wait."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@global_compiler_lock
@_without_collecting()
def prepare() -> None:
    """Do now what the first kernel would otherwise wait for."""
    typing_context()


@global_compiler_lock
@_without_collecting()
def object_code(kernel: KernelDefinition, forms: tuple[Form, ...], symbol: str, platform: Platform | None) -> bytes:
    """An object file with one function, `symbol`, which takes a block as `jit` describes.

    It is to be linked into a library for a `platform`, or else loaded into this process.
    """
    module = whole_module(kernel, forms, symbol)
    if platform is None:
        return assemble(module, machine.target_machine(*machine.cpu()))
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    target = binding.Target.from_triple(platform.triple).create_target_machine(
        platform.cpu, platform.features, reloc="static" if platform.is_web else "pic", codemodel="small"
    )
    module.triple, module.data_layout = platform.triple, str(target.target_data)
    module.get_function(symbol).visibility = "hidden"
    return assemble(module, target)


def whole_module(kernel: KernelDefinition, forms: tuple[Form, ...], symbol: str) -> Any:
    """The IR of a kernel and of all that it calls, in one module that exports only `symbol`."""
    translated = _translate(kernel, tuple(map(type_of, forms)))
    module = binding.parse_assembly(str(_wrapper(translated, forms, symbol)))
    module.name = kernel.py_func.__name__
    for library, calls in _count_calls(translated.library).items():
        module.link_in(_module_of(library), preserve=True)
        # LLVM inlines a function that has one caller anyway, but optimises it both before and after. Once is enough for
        # entry points, and a third quicker. The others are metrics, whose tight loops gain up to 9% from twice.
        if calls == 1 and kernel.is_entry_point and isinstance(library, KernelLibrary):
            module.get_function(library.function_name).add_function_attribute("alwaysinline")
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != symbol:
            value.linkage = "internal"
    return module


def assemble(module: Any, target: Any) -> bytes:
    """Optimise a kernel's whole module for a target machine, and return its object file."""
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    # Most loops here are too short to gain from these, which only lengthen the wait.
    tuning.loop_unrolling = tuning.loop_interleaving = False
    passes = binding.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)
    for value in (*module.functions, *module.global_variables):
        # A warm start has no numba, and LLVM ends a process that loads code with a symbol that it cannot find.
        if value.is_declaration and value.name.lstrip("_").startswith(_RUNTIME_PREFIXES):
            raise TypeError(f"The kernel {module.name} needs {value.name}, which only numba's runtime has.")
    return target.emit_object(module)


@cache
def type_of_kernel(kernel: KernelDefinition) -> Any:
    """The numba type of a kernel that another kernel names."""
    declared = extending.intrinsic(kernel.py_func if kernel.writes_ir else _call_of(kernel))
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(declared)


def _call_of(kernel: KernelDefinition) -> Callable[..., Any]:
    """An intrinsic that translates a kernel for its arguments' types, and calls that."""

    def declare(_context: Any, *arguments: Any) -> Any:
        callee = _translate(kernel, arguments)

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, values)

        return callee.signature, build

    # Numba matches a call's arguments against this signature, and shows this name in its errors.
    context = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(kernel.py_func).parameters.values()
    vars(declare)["__signature__"] = inspect.Signature([context, *parameters])
    declare.__name__ = kernel.py_func.__name__
    return declare


@cache
def _translate(kernel: KernelDefinition, arguments: tuple[Any, ...]) -> Any:
    function = kernel.py_func
    result = _DECLARED_RESULTS[function.__annotations__["return"]] if kernel.is_entry_point else None
    return translate(function, arguments, result)


def _wrapper(translated: Any, forms: tuple[Form, ...], symbol: str) -> Any:
    """A module with the C function `symbol`, which reads the arguments from a block and calls the kernel."""
    context, signature = translated.target_context, translated.signature
    module, pointer = context.create_module(symbol), WORD.as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.IntType(32), [pointer]), symbol)
    builder = ir.IRBuilder(function.append_basic_block())
    _, result_word, *words = (builder.gep(function.args[0], [WORD(index)]) for index in range(2 + len(forms)))
    arguments = [
        read(context, builder, form, word if isinstance(form, type) else builder.inttoptr(builder.load(word), pointer))
        for form, word in zip(forms, words, strict=True)
    ]
    status, result = context.call_internal_no_propagate(builder, translated.fndesc, signature, arguments)
    if signature.return_type != types.none:
        kind = context.get_data_type(signature.return_type).as_pointer()
        context.pack_value(builder, signature.return_type, result, builder.inttoptr(builder.load(result_word), kind))
    builder.ret(builder.zext(status.is_error, ir.IntType(32)))
    return module


def _count_calls(library: Any) -> Counter[Any]:
    """Each library that this one needs, with the number of places that call it. Callers come before their callees.

    A library of numba's own already holds what it calls.
    """
    calls, found = Counter({library: 1}), [library]
    for caller in found:
        for callee in caller.callees if isinstance(caller, KernelLibrary) else ():
            if callee not in calls:
                found.append(callee)
            calls[callee] += 1
    return calls


@cache
def _module_of(library: Any) -> Any:
    return binding.parse_assembly(library.get_llvm_str())
