"""The threads on which git runs while its caller does something else."""

import contextvars
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _Pool(ThreadPoolExecutor):
    """Work gets its caller's context variables, which say whose secrets to mask."""

    def submit(
        self, work: Callable[_Arguments, _Result], /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> Future[_Result]:
        context = contextvars.copy_context()
        return super().submit(lambda: context.run(work, *args, **kwargs))


# Each call uses one thread for a moment, so this is plenty for several chats at once.
background_pool = _Pool(16, "git")
