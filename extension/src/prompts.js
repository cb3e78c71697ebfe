// The questions that LSP has no request for. The sidecar words them.
const vscode = require("vscode");

/** @param {{title: string, prompt: string, value?: string}} question */
async function input({ title, prompt, value }) {
  const validateInput = (text) => (text.trim() ? undefined : prompt);
  return (await vscode.window.showInputBox({ title, prompt, value, validateInput, ignoreFocusOut: true }))?.trim();
}

/**
 * @param {{title: string, choices: vscode.QuickPickItem[]}} question
 * @returns {Promise<number | undefined>} the position of the choice
 */
async function pick({ title, choices }) {
  const items = choices.map((choice, position) => ({ ...choice, position }));
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.position;
}

/** @param {{message: string, detail: string, action: string}} question */
async function confirm({ message, detail, action }) {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, action)) === action;
}

/** @param {() => unknown} command */
function reportingErrors(command) {
  return async () => {
    try {
      await command();
    } catch (error) {
      vscode.window.showErrorMessage(error.message);
    }
  };
}

module.exports = { confirm, input, pick, reportingErrors };
