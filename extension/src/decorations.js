const vscode = require("vscode");

/**
 * @typedef {object} Mark
 * @property {string} uri
 * @property {string} badge
 * @property {string} tooltip
 * @property {string} [color]
 */

/** @implements {vscode.FileDecorationProvider} */
class Decorations {
  /** @type {Map<string, Mark>} */
  #marks = new Map();
  #changed = new vscode.EventEmitter();
  onDidChangeFileDecorations = this.#changed.event;
  #registrations = vscode.Disposable.from(
    vscode.window.registerFileDecorationProvider(this),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("cheapLabor.decorations")) this.#changed.fire();
    }),
  );

  /** @param {Mark[]} [marks] */
  draw(marks = []) {
    this.#marks = new Map(marks.map((mark) => [vscode.Uri.parse(mark.uri).toString(), mark]));
    this.#changed.fire();
  }

  /** @param {vscode.Uri} uri */
  provideFileDecoration(uri) {
    const mark = this.#marks.get(uri.toString());
    if (!mark || !vscode.workspace.getConfiguration("cheapLabor").get("decorations.enabled")) return undefined;
    return new vscode.FileDecoration(mark.badge, mark.tooltip, mark.color && new vscode.ThemeColor(mark.color));
  }

  dispose() {
    this.#registrations.dispose();
  }
}

module.exports = { Decorations };
