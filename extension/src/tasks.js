const os = require("node:os");
const vscode = require("vscode");

/**
 * Runs a program, with no shell, in a terminal that stays open when it ends.
 * @param {{name: string, command: string[], cwd?: string}} task
 * @param {() => unknown} [onSuccess]
 */
async function runTask({ name, command: [program, ...args], cwd = os.homedir() }, onSuccess) {
  // A window with no folder has no tasks.
  if (!vscode.workspace.workspaceFolders) throw new Error(`Open a project's folder, then run “${name}” again.`);
  const execution = new vscode.ProcessExecution(program, args, { cwd });
  const task = new vscode.Task({ type: "cheap-labor", name }, vscode.TaskScope.Workspace, name, "cheap-labor", execution);
  task.presentationOptions = { focus: true, clear: true, panel: vscode.TaskPanelKind.Dedicated };
  const ending = vscode.tasks.onDidEndTaskProcess(({ execution: { task: ended }, exitCode }) => {
    if (ended.source !== task.source || ended.name !== name) return;
    ending.dispose();
    if (exitCode === 0) onSuccess?.();
  });
  await vscode.tasks.executeTask(task);
}

module.exports = { runTask };
