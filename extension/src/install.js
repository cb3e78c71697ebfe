const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { findPrograms, isPrivate, launcher, privateEnvironment, privateSidecar, run } = require("./programs");

const PYTHONS = ["python3", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11"];
const IS_USABLE = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))";

let installing = false;

/** @param {string} extensionPath */
function carriedWheel(extensionPath) {
  const folder = path.join(extensionPath, "wheel");
  return fs.existsSync(folder) ? path.join(folder, fs.readdirSync(folder)[0]) : undefined;
}

/** Names the wheel that the private environment was made from. */
function stampFile() {
  return path.join(privateEnvironment(), "installed-wheel");
}

async function findPython() {
  for (const python of PYTHONS.flatMap((name) => findPrograms(name))) {
    if (await run(python, ["-I", "-c", IS_USABLE]).then(() => true, () => false)) return python;
  }
  throw new Error(
    "The sidecar needs Python 3.11 or newer, with venv (python3-venv on Debian and Ubuntu). Install it and try again.",
  );
}

/**
 * @param {string} wheel
 * @param {vscode.Progress<{message: string}>} progress
 * @param {AbortSignal} signal
 */
async function buildEnvironment(wheel, progress, signal) {
  const environment = privateEnvironment();
  const parent = path.dirname(environment);
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  if (!isPrivate(parent)) throw new Error(`Others can write to ${parent}. Make it yours alone and try again.`);
  progress.report({ message: "making a private Python environment" });
  await run(await findPython(), ["-I", "-m", "venv", environment], signal);
  progress.report({ message: "downloading its dependencies" });
  const pip = ["-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"];
  await run(path.join(environment, "bin", "python"), [...pip, wheel], signal);
  fs.writeFileSync(stampFile(), path.basename(wheel));
}

/**
 * Installs the wheel that the VSIX carries, and never a package found by our name.
 * @param {string} extensionPath
 * @param {import("./sidecar").Sidecar} sidecar
 */
async function installSidecar(extensionPath, sidecar) {
  if (installing) return;
  if (![undefined, privateSidecar(), launcher()].includes(sidecar.program)) {
    vscode.window.showInformationMessage(`The sidecar is already installed, as ${sidecar.program}.`);
    return;
  }
  if (!sidecar.program && vscode.workspace.getConfiguration("cheapLabor").get("path").trim()) {
    throw new Error("The setting cheapLabor.path names no program. Correct it, or clear it and try again.");
  }
  const wheel = carriedWheel(extensionPath);
  if (!wheel) {
    throw new Error("This build of the extension carries no sidecar. Install cheap-labor, then set cheapLabor.path.");
  }
  const options = { location: vscode.ProgressLocation.Notification, title: "Installing cheap-labor", cancellable: true };
  const abort = new AbortController();
  installing = true;
  try {
    await vscode.window.withProgress(options, (progress, cancellation) => {
      cancellation.onCancellationRequested(() => abort.abort());
      return buildEnvironment(wheel, progress, abort.signal);
    });
  } catch (error) {
    if (abort.signal.aborted) return;
    throw new Error(`The sidecar could not be installed. ${error.message}`, { cause: error });
  } finally {
    installing = false;
  }
  await sidecar.connect();
}

/**
 * A private environment has nobody else to update it.
 * @param {string} extensionPath
 * @param {string | undefined} program
 */
async function offerUpdate(extensionPath, program) {
  const wheel = carriedWheel(extensionPath);
  if (!wheel || !program || program !== privateSidecar()) return;
  if (fs.existsSync(stampFile()) && fs.readFileSync(stampFile(), "utf8") === path.basename(wheel)) return;
  if (await vscode.window.showInformationMessage("This extension carries another version of the sidecar.", "Install")) {
    await vscode.commands.executeCommand("cheapLabor.installSidecar");
  }
}

module.exports = { installSidecar, offerUpdate };
