const vscode = require("vscode");

/**
 * Offers the four read-only tools to the editor's own agents, with one server for each folder.
 * @param {import("./sidecar").Sidecar} sidecar
 */
function provideMcpServer(sidecar) {
  // Some editors built on VS Code have no such API.
  if (!vscode.lm?.registerMcpServerDefinitionProvider) return vscode.Disposable.from();
  const changed = new vscode.EventEmitter();
  return vscode.Disposable.from(
    sidecar.onDidChangeProgram(() => changed.fire()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    vscode.lm.registerMcpServerDefinitionProvider("cheapLabor.guard", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions() {
        const folders = (sidecar.program && vscode.workspace.workspaceFolders) || [];
        return folders.map(({ name, uri }) => {
          const label = folders.length > 1 ? `cheap-labor (${name})` : "cheap-labor";
          return Object.assign(new vscode.McpStdioServerDefinition(label, sidecar.program, ["mcp"]), { cwd: uri });
        });
      },
    }),
  );
}

module.exports = { provideMcpServer };
