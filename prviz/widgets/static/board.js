
// Draws a scene: the panels, and the words around them. Live explorers and exported pages use it.
// Its `data-state` is the scene's status, or "moving" until every panel is Plotly's own drawing.

const REST = 120; // milliseconds without a new scene, after which things have stopped moving

class Board {
  // `report`, if given, hears clicks.
  constructor(root, report) {
    Object.assign(this, { root, report, plots: new Map() });
    root.classList.add("pv-board");
    this.notice = element("div", "pv-notice", root);
    this.notice.setAttribute("role", "alert");
    this.pins = element("div", "pv-pins", root);
    this.grid = element("div", "pv-grid", root);
    this.message = element("p", "pv-message", root);
    this.message.setAttribute("role", "status");
    root.addEventListener("click", (event) => event.target.closest("button") && (this.lastPressed = null));
    this.observer = new MutationObserver(() => this.scene && this.draw(this.scene));
    this.observer.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  }

  draw(scene) {
    const hadFocus = this.root.contains(document.activeElement) && document.activeElement;
    this.scene = scene;
    this.theme = document.body.dataset.jpThemeLight === "false" ? "dark" : "light";
    setText(this.notice, scene.notice);
    setText(this.message, scene.message);
    this.drawPins(scene.pins);
    this.arrange(scene.panels.map((panel) => panel.key));
    this.root.classList.toggle("pv-large", scene.present);
    // All text comes first, since it decides how much room the plots have.
    for (const panel of scene.panels) this.plots.get(panel.key).label(panel);
    for (const plot of this.plots.values()) plot.draw();
    if (hadFocus && !hadFocus.isConnected) this.keepFocus(hadFocus);
    this.root.dataset.query = scene.query;
    this.restAfter(REST);
  }

  resized(plot) {
    const size = plot.measure(), before = plot.drawn?.size;
    if (!size || (size.width === before?.width && size.height === before?.height)) return;
    plot.drawWhole();
    this.restAfter(REST);
  }

  // Hands the panels back to Plotly one at a time, so that a new move never waits for them all.
  restAfter(delay) {
    clearTimeout(this.timer);
    const sketched = [...this.plots.values()].find((plot) => plot.isSketching);
    const state = sketched && this.scene.status === "done" ? "moving" : this.scene.status;
    if (this.root.dataset.state !== state) this.root.dataset.state = state;
    if (sketched) this.timer = setTimeout(() => (sketched.drawWhole(), this.restAfter(0)), delay);
  }

  // Until the next scene.
  showWaiting() {
    clearTimeout(this.timer);
    setText(this.message, "Computing…");
    this.root.dataset.state = "waiting";
  }

  drawPins(pins) {
    const shown = JSON.stringify([this.theme, pins]);
    if (shown === this.pinsShown) return;
    this.pinsShown = shown;
    this.pins.replaceChildren();
    for (const [index, { label, line }] of pins.entries()) {
      const chip = element("span", "pv-pin", this.pins);
      chip.innerHTML = swatch({ line }, this.theme);
      element("span", "", chip).textContent = chip.title = label;
      if (this.report) button("✕", `Unpin ${label}`, chip, () => this.report({ type: "unpin", index }));
    }
  }

  arrange(keys) {
    for (const [key, plot] of this.plots) {
      if (keys.includes(key)) continue;
      plot.remove();
      this.plots.delete(key);
    }
    for (const [index, key] of keys.entries()) {
      if (!this.plots.has(key)) this.plots.set(key, new Plot(this, key));
      const { root } = this.plots.get(key), there = this.grid.children[index] ?? null;
      if (root !== there) this.grid.insertBefore(root, there);
    }
    if (this.root.dataset.count !== `${keys.length}`) this.root.dataset.count = this.grid.dataset.count = keys.length;
  }

  // The focused button has gone with its panel or pin, so the focus moves to the nearest like it.
  keepFocus(lost) {
    const buttons = [...this.root.querySelectorAll("button")];
    const heir = buttons.find(({ title }) => title.split(" ")[0] === lost.title.split(" ")[0]) ?? buttons[0];
    this.grid.tabIndex = -1;
    (heir ?? this.grid).focus({ preventScroll: true });
  }

  remove() {
    clearTimeout(this.timer);
    this.observer.disconnect();
    for (const plot of this.plots.values()) plot.remove();
  }
}
