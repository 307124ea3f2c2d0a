"""A quicker way through numba's compiler.

numba optimises every function twice and makes machine code of it, and then does it all again
inside each caller. Here, whatever a kernel calls stays LLVM's intermediate code, and the kernel
is optimised once, as a whole. That takes about half of the time, and runs as fast.
"""

import gc
import logging
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

_log = logging.getLogger(__name__)


class KernelCompiler(Compiler):  # type: ignore[misc]
    """numba compiles one function at a time, under a lock, so no other code meets the swap."""

    def compile_extra(self, function: Any) -> Any:
        _log.info("First use: compiling the kernel %s for this processor...", function.__name__)
        generator = self.state.targetctx.codegen()
        self.state.library = _Whole(generator, function.__qualname__)
        self.state.library.enable_object_caching()
        usual, collecting = generator._library_class, gc.isenabled()
        generator._library_class = _Part
        gc.disable()  # the compiler makes a million objects, and keeps most
        try:
            return super().compile_extra(function)
        finally:
            generator._library_class = usual
            if collecting:
                gc.enable()


class Callee(CPUDispatcher):  # type: ignore[misc]
    """numba would compile it anew for each constant that is passed to it."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


class _Part(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only linked into its callers. It has no address, and no Python objects."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):  # type: ignore[misc]
    """A kernel with all of its parts."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:  # a part, which nothing else calls
                function.linkage = llvm.Linkage.internal
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = True
        # Most loops here are short. Unrolled, they would end in more branches to mispredict.
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()  # drops the counting of references that cancels out
        passes.run(self._final_module, builder)
