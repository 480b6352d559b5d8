"""Numba's compiler, taken apart so that each kernel is optimised once. Uses Numba's private parts.

Numba gives every function machine code and a wrapper for Python, and optimises it again inside
each of its callers. Here a kernel becomes a `Part`, which is only LLVM code. A `Program` is made
of it when Python calls it, and that is the one time that it and all its callees are optimised.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from numba.core import codegen, compiler, environment, registry
from numba.core.runtime import rtsys

_TARGET: Any = registry.cpu_target
_ADDRESS = re.compile(r"numba\.(dynamic\.globals|unresolved)")


class Part(NamedTuple):
    """A kernel for one signature, with all that it calls, as other kernels link it."""

    signature: Any
    description: Any
    bitcode: bytes


class Program(NamedTuple):
    """A kernel for one signature as machine code, with a wrapper for Python."""

    signature: Any
    description: Any
    constants: Any
    library: Any


class _PartLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _get_module_for_linking(self) -> Any:
        return self._final_module

    def _ensure_finalized(self) -> None:
        pass


class _ProgramLibrary(codegen.JITCodeLibrary):
    exported: tuple[str, ...] = ()

    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        # Not before: LLVM would inline all that is called once, and the solver run at half speed.
        _hide_all_but(self._final_module, *self.exported)


def processor() -> str:
    """What the machine code is made for."""
    return str(_TARGET.target_context.codegen().magic_tuple())


def make_part(
    function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any], name: str
) -> Part:
    """Compile `function` as far as LLVM code. `name` is for this very code and no other."""
    flags: Any = compiler.Flags()
    _TARGET.options.parse_as_flags(flags, options)
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    context = _TARGET.target_context
    library = _PartLibrary(context.codegen(), name)
    result = compiler.compile_extra(
        _TARGET.typing_context, context, function, arguments, None, flags, {}, library
    )
    module, description = library._final_module, result.fndesc
    own = module.get_function(description.mangled_name)
    if _ADDRESS.search(str(own)):
        raise NotImplementedError(f"{function.__name__} holds an address in this process")
    # Numba's names hold counters, so in another process the same name may mean other code.
    own.name = description.mangled_name = f"_ZN{len(name)}{name}E"
    description.env_name = f"{name}_constants"
    description.typemap = description.calltypes = None

    linked = dict.fromkeys(library._linking_libraries)
    for helper in [other for other in linked if not isinstance(other, _PartLibrary)]:
        module.link_in(helper._get_module_for_linking(), preserve=True)
    _hide_all_but(module, own.name)
    for callee in [other for other in linked if isinstance(other, _PartLibrary)]:
        module.link_in(callee._final_module, preserve=True)
    own.linkage = "linkonce_odr"
    return Part(result.signature, description, module.as_bitcode())


def offer(part: Part, key: object) -> None:
    """Let kernels call `part`, as the implementation that Numba looks up by `key`."""
    library = _PartLibrary(_TARGET.target_context.codegen(), part.description.mangled_name)
    library._final_module = llvm.parse_bitcode(part.bitcode)
    _TARGET.target_context.insert_user_function(key, part.description, [library])


def make_program(part: Part) -> tuple[Program, Any]:
    """Optimise `part` and make its machine code. Return that, and Numba's record of it, loaded."""
    description = part.description
    constants = environment.Environment.from_fndesc(description)
    _TARGET.target_context.refresh()
    context = _TARGET.target_context.subtarget(environment=constants, fndesc=description)
    library = _ProgramLibrary(context.codegen(), description.mangled_name)
    library.exported = description.llvm_cpython_wrapper_name, description.env_name
    library.enable_object_caching()
    with context.push_code_library(library):
        context.create_cpython_wrapper(library, description, constants, None, release_gil=True)
    library._final_module.link_in(llvm.parse_bitcode(part.bitcode))
    library.finalize()
    program = Program(part.signature, description, constants, library.serialize_using_object_code())
    return program, _record(program, library)


def load(program: Program) -> Any:
    """Numba's record of a compiled function, for a `program` that another process made."""
    context = _TARGET.target_context
    rtsys.initialize(context)
    return _record(program, context.codegen().unserialize_library(program.library))


def _record(program: Program, library: Any) -> Any:
    context = _TARGET.target_context
    return compiler.compile_result(
        entry_point=context.get_executable(library, program.description, program.constants),
        signature=program.signature,
        fndesc=program.description,
        library=library,
        objectmode=False,
    )


def _hide_all_but(module: Any, *names: str) -> None:
    """What is hidden cannot clash with another module's."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"
