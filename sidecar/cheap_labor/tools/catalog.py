"""Which tools each server offers, and what it tells a model up front."""

from cheap_labor.tools import (
    arming,
    checkpoints,
    commands,
    delegation,
    editing,
    git,
    plans,
    reading,
    review,
    waiting,
    workspace,
)

GUARD_TOOLS = (
    workspace.workspace_get_file_context,
    workspace.workspace_get_cochange_partners,
    workspace.workspace_list_fragile_files,
    workspace.workspace_assess_change,
)
GUARD_INSTRUCTIONS = (
    "This repository's history: fragile files, and partners that change together. Before you edit, call "
    "workspace_assess_change with the files that you plan to change, and include the partners that it names."
)

BRIDGE_TOOLS = (
    *(arming.find_projects, arming.create_project, arming.init),
    *(reading.list_tree, reading.read_file, reading.grep),
    *(git.git_status, git.git_diff, git.git_log, git.git_commit),
    *(plans.plan_read, plans.plan_write, plans.task_update),
    *(editing.write_file, editing.edit_file, editing.edit_pack),
    *(checkpoints.checkpoint, checkpoints.checkpoints, checkpoints.rollback),
    *(commands.run_command, delegation.implement, delegation.deep_explore, delegation.codex_reply),
    *(waiting.job_wait, waiting.job_cancel),
    review.review_record,
    *GUARD_TOOLS,
)
BRIDGE_INSTRUCTIONS = (
    "cheap-labor works on the user's own repository. Stay dormant: use no tool unless the user mentions "
    "@cheap-labor or asks for it. Then call init(project), with find_projects first if you have only a name, "
    "and follow the workflow in its reply. Pass its session_token to every other tool."
)
