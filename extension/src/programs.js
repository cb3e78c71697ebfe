const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

// An editor started from the desktop often has a shorter PATH than a terminal.
const USUAL_FOLDERS = ["~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"];

/** @param {string} file */
function expandHome(file) {
  return file.replace(/^~(?=$|\/)/, () => os.homedir());
}

/** @param {string} file */
function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * Every program of this name. Relative PATH entries are skipped: they would find a repository's own files.
 * @param {string} name
 * @param {string[]} otherFolders where to look after the PATH
 */
function findPrograms(name, otherFolders = USUAL_FOLDERS) {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...otherFolders.map(expandHome)];
  return [...new Set(folders)]
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, name))
    .filter(isProgram);
}

function stateFolder() {
  return path.resolve(expandHome(process.env.CHEAP_LABOR_HOME || "~/.local/state/cheap-labor"));
}

/** Where the one-click install goes. */
function privateEnvironment() {
  return path.join(stateFolder(), "venv");
}

/** @param {string} folder */
function isPrivate(folder) {
  const status = fs.lstatSync(folder, { throwIfNoEntry: false });
  return status?.uid === process.getuid() && !(status.mode & 0o022);
}

function privateSidecar() {
  return path.join(privateEnvironment(), "bin", "cheap-labor");
}

/** What `cheap-labor install` leaves, since a virtual environment is seldom on an editor's PATH. */
function launcher() {
  return path.join(stateFolder(), "bin", "cheap-labor");
}

/** @returns {string | undefined} */
function findSidecar() {
  const chosen = expandHome(vscode.workspace.getConfiguration("cheapLabor").get("path").trim());
  if (chosen) return (path.isAbsolute(chosen) ? [chosen] : findPrograms(chosen)).find(isProgram);
  const installed = isPrivate(path.dirname(privateEnvironment())) ? [privateSidecar()] : [];
  return [...findPrograms("cheap-labor"), ...installed, launcher()].find(isProgram);
}

/**
 * Runs a program outside any repository. A failure's message is the end of what it printed.
 * @param {string} program
 * @param {string[]} args
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
function run(program, args, signal) {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd: os.homedir(), signal }, (error, stdout, stderr) => {
      if (error) reject(new Error((stderr || stdout || error.message).trim().slice(-600)));
      else resolve(stdout);
    });
  });
}

module.exports = { findPrograms, findSidecar, isPrivate, launcher, privateEnvironment, privateSidecar, run };
