from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.chats.chat import Chat
from cheap_labor.plans import plan_files
from cheap_labor.state import SidecarState

LINES = st.sampled_from(
    ["# step", "", "- [x] other", "* note", "  1. [~] nested — why", "prose", "- [link](x)", "---"]
)


@given(
    st.lists(LINES),
    st.lists(LINES),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["todo", "done", "blocked"]),
)
def test_updating_a_task_changes_its_marker_alone(repo, above, below, ending, status):
    content = ending.join([*above, "- [~] the step", *below])
    repo.write({".codex-bridge/TASKS.md": content})
    task, _ = plan_files.update_task(SidecarState().workdir(repo.root), Chat("a"), "the step", status, None)
    marker = {"todo": " ", "done": "x", "blocked": "!"}[status]
    assert (task.line, task.status) == (len(above), status)
    assert repo.read(".codex-bridge/TASKS.md") == content.replace("[~] the step", f"[{marker}] the step")
