const vscode = require("vscode");

/**
 * @typedef {object} Item
 * @property {keyof typeof NAMES} id
 * @property {string} text
 * @property {string} tooltip
 * @property {string} view the view that a click opens
 * @property {"error" | "warning"} [alarm]
 */

const NAMES = {
  decision: "Decision",
  approval: "Approvals",
  job: "Running Job",
  process: "Background Processes",
  quota: "Codex Quota",
};

class StatusBar {
  #items = new Map(
    Object.entries(NAMES).map(([id, name], position) => {
      const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, -position);
      item.name = `cheap-labor: ${name}`;
      return [id, item];
    }),
  );

  /** @param {Item[]} [wanted] */
  draw(wanted = []) {
    for (const [id, item] of this.#items) {
      const shown = wanted.find((each) => each.id === id);
      if (!shown) {
        item.hide();
        continue;
      }
      item.text = shown.text;
      item.tooltip = shown.tooltip;
      item.command = `cheapLabor.${shown.view}.focus`;
      item.backgroundColor = shown.alarm && new vscode.ThemeColor(`statusBarItem.${shown.alarm}Background`);
      item.show();
    }
  }

  drawOffline() {
    const tooltip = "There is no sidecar, so nothing is being checked.";
    this.draw([{ id: "decision", text: "$(debug-disconnect) cheap-labor is off", tooltip, view: "changes" }]);
  }

  dispose() {
    this.#items.forEach((item) => item.dispose());
  }
}

module.exports = { StatusBar };
