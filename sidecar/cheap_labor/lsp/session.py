"""The LSP door: one editor window, from `initialize` until it hangs up."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any

import anyio
from anyio.to_thread import run_sync
from lsprotocol import types

from cheap_labor.base.errors import explain
from cheap_labor.consent.gate import MOST_WAITING
from cheap_labor.lsp import documents, lenses_and_actions
from cheap_labor.lsp.commands.call import CommandCall, Target
from cheap_labor.lsp.commands.catalog import COMMANDS, Command
from cheap_labor.lsp.commands.work import announce_approval
from cheap_labor.lsp.connection import Connection, converter
from cheap_labor.lsp.dialogs import Dialogs, Dismissed
from cheap_labor.lsp.publisher import Publisher
from cheap_labor.state import Client, SidecarState


async def serve_editor(
    sidecar: SidecarState, client: Client, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    await run_sync(converter)
    connection = Connection(writer)
    with ExitStack() as cleanup:
        _Session(sidecar, client, connection, cleanup).register()
        await connection.listen(reader)


class _Session:
    def __init__(
        self, sidecar: SidecarState, client: Client, connection: Connection, cleanup: ExitStack
    ) -> None:
        self._sidecar, self._client, self._connection, self._cleanup = sidecar, client, connection, cleanup
        self._publisher = Publisher(sidecar, client.env, connection)
        self._dialogs = Dialogs(connection, functools.partial(documents.text_of, sidecar))
        self._announced: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        # A command waits for a person, so it mustn't hold one of the threads that all doors share.
        self._command_threads = anyio.CapacityLimiter(10 * MOST_WAITING)
        cleanup.callback(self._dialogs.close)
        cleanup.callback(self._cancel_tasks)

    def register(self) -> None:
        handlers: dict[str, Callable[[Any], Any]] = {
            types.INITIALIZE: self._initialize,
            types.INITIALIZED: self._initialized,
            types.SHUTDOWN: self._shutdown,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._folders_changed,
            types.TEXT_DOCUMENT_DID_SAVE: self._saved,
            types.TEXT_DOCUMENT_CODE_LENS: self._lenses,
            types.TEXT_DOCUMENT_CODE_ACTION: self._code_actions,
            types.WORKSPACE_TEXT_DOCUMENT_CONTENT: self._document,
        }
        for method, handler in handlers.items():
            # pygls sets attributes on a handler, which a bound method doesn't allow.
            self._connection.feature(method)(functools.partial(handler))
        for name, command in COMMANDS.items():
            self._connection.command(f"cheapLabor.{name}")(self._handler_of(command))

    def _initialize(self, params: types.InitializeParams) -> None:
        options = params.initialization_options
        self._connection.has_extension = isinstance(options, dict) and bool(options.get("views"))
        uris = [folder.uri for folder in params.workspace_folders or ()]
        root = self._connection.workspace.root_uri  # some editors name only this
        self._publisher.change_folders(added=[root] if root and not uris else uris)

    def _initialized(self, _: object) -> None:
        gate, loop = self._sidecar.gate, self._connection.loop

        def on_approvals() -> None:
            loop.call_soon_threadsafe(self._announce_approvals)

        self._cleanup.enter_context(gate.attended())
        self._cleanup.callback(gate.changed.subscribe(on_approvals))
        self._spawn(self._publisher.run())
        self._announce_approvals()

    def _shutdown(self, _: object) -> None:
        self._cleanup.close()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        self._publisher.change_folders(
            added=[folder.uri for folder in params.event.added],
            removed=[folder.uri for folder in params.event.removed],
        )

    async def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        """The watcher sees most saves too, but not on a network drive or in a plain folder."""
        found = await run_sync(self._publisher.folders.locate, params.text_document.uri)
        self._publisher.project_changed(found[0] if found else None)

    async def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        found = await self._publisher.snapshot_for(params.text_document.uri)
        return await run_sync(lenses_and_actions.lenses, *found) if found else []

    async def _code_actions(self, params: types.CodeActionParams) -> Sequence[object]:
        found = await self._publisher.snapshot_for(params.text_document.uri)
        actions = await run_sync(lenses_and_actions.code_actions, *found, params) if found else []
        takes_actions = self._connection.supports("textDocument.codeAction.codeActionLiteralSupport")
        return actions if takes_actions else [action.command for action in actions]

    async def _document(self, params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
        return types.TextDocumentContentResult(await run_sync(documents.text_of, self._sidecar, params.uri))

    def _announce_approvals(self) -> None:
        waiting = [approval.id for approval in self._sidecar.gate.waiting()]
        for approval_id in waiting:
            if approval_id not in self._announced:
                self._spawn(self._run(announce_approval, {"id": approval_id}))
        self._announced = set(waiting)

    def _handler_of(self, command: Command) -> Callable[..., Awaitable[None]]:
        async def handle(*arguments: Any) -> None:
            await self._publisher.first_drawn()
            await self._run(command, arguments[0] if arguments else {})

        return handle

    async def _run(self, command: Command, target: object) -> None:
        def run() -> None:
            try:
                with suppress(Dismissed, CancelledError):
                    folders = self._publisher.folders
                    command(
                        CommandCall(self._sidecar, self._client, folders, self._dialogs, Target.of(target))
                    )
            except Exception as error:
                self._dialogs.say(explain(error), types.MessageType.Error)

        await run_sync(run, abandon_on_cancel=True, limiter=self._command_threads)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
