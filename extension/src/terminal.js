const fs = require("node:fs");
const path = require("node:path");
const { findPrograms } = require("./programs");

/**
 * Makes `cheap-labor` a command in the editor's terminals, since messages say to run it.
 * The PATH gets a folder with only a link, as the program's own folder also holds a Python and pip.
 * @param {import("vscode").ExtensionContext} context
 * @param {string | undefined} program
 */
function addToTerminals(context, program) {
  const variables = context.environmentVariableCollection;
  if (!program || findPrograms("cheap-labor", []).length) return variables.clear();
  const folder = path.join(context.globalStorageUri.fsPath, "bin");
  fs.mkdirSync(folder, { recursive: true });
  // Renamed into place, as another window may be doing the same.
  const link = path.join(folder, `link-${process.pid}`);
  fs.symlinkSync(program, link);
  fs.renameSync(link, path.join(folder, "cheap-labor"));
  variables.description = "Adds the cheap-labor command";
  // A login shell's own files may set the PATH afresh, before shell integration starts.
  variables.append("PATH", path.delimiter + folder, { applyAtProcessCreation: true, applyAtShellIntegration: true });
}

module.exports = { addToTerminals };
