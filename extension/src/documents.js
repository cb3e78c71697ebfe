const vscode = require("vscode");

/**
 * Read-only documents that the sidecar serves, such as a file as it was at the base.
 * @param {import("./sidecar").Sidecar} sidecar
 */
function provideDocuments(sidecar) {
  return vscode.workspace.registerTextDocumentContentProvider("cheap-labor", {
    async provideTextDocumentContent(uri) {
      return (await sidecar.request("workspace/textDocumentContent", { uri: uri.toString() })).text;
    },
  });
}

/**
 * Opens one diff, or several in one editor. A side is null where the file doesn't exist.
 * @param {{title: string, single: boolean, files: {uri: string, before: ?string, after: ?string}[]}} change
 */
async function showChanges({ title, single, files }) {
  const sides = files.map(({ uri, before, after }) =>
    [uri, before, after].map((side) => (side ? vscode.Uri.parse(side) : undefined)),
  );
  const [[, before, after]] = sides;
  if (!single) await vscode.commands.executeCommand("vscode.changes", title, sides);
  else if (before && after) await vscode.commands.executeCommand("vscode.diff", before, after, title);
  else await vscode.commands.executeCommand("vscode.open", before ?? after);
}

module.exports = { provideDocuments, showChanges };
