"""Editors and projects that go away, and what the sidecar keeps of them."""

import asyncio
import gc
import json
import os
import shutil
import socket
import sys
import threading
from contextlib import asynccontextmanager, closing, suppress

import pytest
from anyio.abc import UNIXSocketStream
from anyio.streams.buffered import BufferedByteStream

from cheap_labor.launch import wire
from cheap_labor.lsp.connection import Connection
from cheap_labor.lsp.folders import Folder
from cheap_labor.lsp.session import serve_editor
from cheap_labor.project.project import Project
from cheap_labor.state import Client, SidecarState
from tests.support.doors import cli, eventually, sidecar_pid
from tests.support.repos import CORE, FORMAT, SCHEMA, guarded_repo

HALF_A_MESSAGE = b'Content-Length: 900\r\n\r\n{"jsonrpc": "2.0", "id": 7, "meth'

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="counts inotify descriptors")


def inotify_count(pid):
    count = 0
    for name in os.listdir(f"/proc/{pid}/fd"):
        with suppress(FileNotFoundError):  # closed since it was listed
            count += "inotify" in os.readlink(f"/proc/{pid}/fd/{name}")
    return count


def remarks(editor):
    return editor.state.get("changes", {}).get("message", "")


@on_linux
def test_an_editor_dropped_mid_message_and_mid_question_leaves_nothing(guarded, denied, connect):
    pid = sidecar_pid()
    eventually(lambda: inotify_count(pid))
    denied.start("waive", {"path": CORE, "partner": SCHEMA})
    denied.received("cheapLabor/input")
    denied.drop(HALF_A_MESSAGE)
    eventually(lambda: not inotify_count(pid))
    connect(guarded.root).until_decision("DENY: 2 partners missing")
    assert sidecar_pid() == pid
    assert "Traceback" not in cli("logs").stdout


@pytest.mark.parametrize("last_bytes", [b"Content-Len", HALF_A_MESSAGE])
def test_a_relay_cut_off_mid_message_harms_no_other_window(guarded, denied, last_bytes):
    with closing(wire.open_door("lsp", last_bytes, timeout=60)) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert wire.read_to_end(connection) == b""
    guarded.touch_up(SCHEMA, FORMAT)
    denied.until_decision("WARN")
    assert "Traceback" not in cli("logs").stdout


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_project_that_is_moved_or_deleted_says_so_until_it_is_back(home, guarded, denied, is_deleted):
    shutil.copytree(guarded.root, home / "copy")
    shutil.rmtree(guarded.root) if is_deleted else guarded.root.rename(home / "moved")
    denied.until(lambda: f"{guarded.root} was moved or deleted" in remarks(denied))
    denied.until_decision("Guard unavailable")
    assert "may be missing" in denied.state["fragile"]["message"]
    denied.until(lambda: not denied.problems(guarded.root / CORE))
    denied.run("markFragile", {"root": str(guarded.root), "path": SCHEMA})
    assert "No project is open" in denied.received("window/showMessage")["message"]
    assert not guarded.root.exists()

    (home / "copy").rename(guarded.root)
    denied.until_decision("DENY")
    guarded.touch_up(SCHEMA, FORMAT)
    denied.until_decision("WARN")


def test_a_folder_that_cannot_be_opened_says_why(guarded, connect, monkeypatch):
    monkeypatch.setenv("WORKSPACE_JSON_ROOT", "nowhere")
    editor = connect(guarded.root)
    editor.until(lambda: "nowhere is not a folder" in remarks(editor))


@asynccontextmanager
async def window(sidecar, root):
    """An editor on a sidecar in this process, where its objects can be counted. Yields `ask`."""
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    stream = BufferedByteStream(await UNIXSocketStream.from_socket(theirs))
    serving = asyncio.create_task(serve_editor(sidecar, Client(root, {}), stream))

    async def ask(method, params, *, answered=True):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": 1} if answered else {})
        body = json.dumps(message).encode()
        writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        while answered and message.get("method"):
            header = await reader.readuntil(b"\r\n\r\n")
            message = json.loads(await reader.readexactly(int(header.split()[1])))
        return message.get("result")

    await ask("initialize", {"processId": None, "capabilities": {}, "rootUri": root.as_uri()})
    await ask("initialized", {}, answered=False)
    yield ask
    writer.close()
    await serving


def alive(kind):
    gc.collect()
    return sum(type(each) is kind for each in gc.get_objects())


def watcher_threads():
    return sum(thread.name == "watcher" for thread in threading.enumerate())


@on_linux
def test_twenty_projects_that_are_let_go_leave_no_thread_descriptor_or_object(home, monkeypatch):
    roots = [guarded_repo(home / f"shop{number}").root for number in range(20)]

    def held():
        objects = [alive(kind) for kind in (Connection, Folder, Project)]
        return watcher_threads(), inotify_count(os.getpid()), *objects

    async def visit(root, all_open):
        async with window(sidecar, root) as ask:
            assert await ask("textDocument/codeLens", {"textDocument": {"uri": (root / CORE).as_uri()}})
            await all_open.wait()
            await asyncio.to_thread(eventually, lambda: inotify_count(os.getpid()) >= len(roots))
            await all_open.wait()

    async def visit_all():
        all_open = asyncio.Barrier(len(roots))
        await asyncio.gather(*(visit(root, all_open) for root in roots))
        await asyncio.to_thread(eventually, lambda: not watcher_threads())
        monkeypatch.setattr("cheap_labor.project.registry._UNUSED_SECONDS", 0)
        sidecar.release_unused()
        await asyncio.to_thread(
            eventually, lambda: all(now <= then for now, then in zip(held(), before, strict=True))
        )

    before = held()
    with closing(SidecarState()) as sidecar:
        asyncio.run(visit_all())


def test_a_long_session_keeps_nothing_for_each_save(guarded):
    document = {"textDocument": {"uri": (guarded.root / CORE).as_uri()}}

    async def save_often():
        async with window(sidecar, guarded.root) as ask:
            for _ in range(100):
                await ask("textDocument/didSave", document, answered=False)
                await ask("textDocument/codeLens", document)
            assert alive(asyncio.Task) < 50

    with closing(SidecarState()) as sidecar:
        asyncio.run(save_often())
