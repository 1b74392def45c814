// Draws a scene of panels with Plotly. Live explorers and exported pages both use it.

const MOVABLE = new Set(["x", "y", "text", "name", "legendgroup"]); // these need no full redraw
const AT_ONCE = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };
const DASHES = { dash: "8 4", dot: "2 4", dashdot: "8 3 2 3", longdash: "13 4" };
const GLYPHS = { circle: "●", "circle-open": "○", diamond: "◆", square: "■", "x-thin": "✕", x: "✕",
  "triangle-up": "▲", "triangle-down": "▼", star: "★" };

function element(tag, className, parent) {
  const node = document.createElement(tag);
  node.className = className;
  parent?.append(node);
  return node;
}

function button(text, title, parent, onclick) {
  const node = Object.assign(element("button", "", parent), { textContent: text, title, onclick });
  node.setAttribute("aria-label", title);
  return node;
}

function setText(node, text = "") {
  if (node.textContent !== text) node.textContent = text;
}

function setMarkup(node, markup) {
  if (node.markup !== markup) node.innerHTML = node.markup = markup;
}

// Subscripts and superscripts are the only markup that labels may use.
const rich = (text) => text.replace(/<(?!\/?su[bp]>)/g, "&lt;");

function swatch({ line, marker, fillcolor }) {
  if (marker) return `<b style="color:${marker.color}">${GLYPHS[marker.symbol] ?? "●"}</b>`;
  const shape = fillcolor
    ? `<rect x="2" width="20" height="12" fill="${fillcolor}" stroke="#8886"/>`
    : `<path d="M0 6H24" stroke="${line.color}" stroke-width="3" stroke-dasharray="${DASHES[line.dash] ?? ""}"/>`;
  return `<svg viewBox="0 0 24 12" aria-hidden="true">${shape}</svg>`;
}

class Plot {
  constructor(board, key) {
    this.board = board;
    this.root = element("section", "pv-panel");
    this.root.dataset.key = key;
    const header = element("header", "", this.root);
    this.title = element("strong", "", header);
    this.note = element("span", "pv-note", header);
    const tools = element("span", "pv-tools", header);
    for (const format of ["svg", "png"]) {
      const name = format.toUpperCase();
      button(name, `Save as ${name}`, tools, () => this.save(format));
    }
    if (board.report) {
      button("⤢", "Enlarge or restore", tools, () => board.report({ type: "zoom", key }));
      button("✕", "Hide", tools, () => board.report({ type: "hide", key }));
    }
    this.legend = element("div", "pv-legend", this.root);
    this.frame = element("div", "pv-frame", this.root);
    this.plot = element("div", "pv-plot", this.frame);
    this.plot.setAttribute("role", "img");
    this.frame.addEventListener("pointerdown", (event) => this.point(event), true);
    this.frame.addEventListener("pointermove", (event) => this.point(event), true);
    this.observer = new ResizeObserver(() => this.measure() && this.draw());
    this.observer.observe(this.frame);
  }

  // Takes the next panel, and writes the text around its plot.
  label(panel) {
    const { themed } = this.board;
    this.panel = panel;
    setMarkup(this.title, rich(panel.title));
    setMarkup(this.note, rich([panel.note, this.board.report && panel.hint].filter(Boolean).join(" · ")));
    const named = panel.data.filter((trace) => trace.name && trace.type === "scatter" && trace.meta !== "pin");
    setMarkup(this.legend, named.map((t) => `<span>${swatch(themed(t))} ${rich(t.name)}</span>`).join(""));
    this.frame.classList.toggle("pv-pointer", !!(panel.pointer && this.board.report));
  }

  // A hidden plot keeps its last size: JupyterLab hides everything for a moment to change theme.
  measure() {
    const { clientWidth: width, clientHeight: height } = this.frame;
    if (Math.min(width, height) > 20) this.size = { width, height };
    return this.size;
  }

  get setting() {
    return `${this.size?.width} ${this.size?.height} ${this.board.theme}`;
  }

  draw() {
    const { panel, board: { themed } } = this;
    const moved = this.setting === this.drawnSetting ? this.movedTraces(panel) : null;
    if (!moved) {
      if (this.animation && panel.layout.yaxis.scaleanchor) { // until it ends, Plotly ignores aspect ratios
        return this.animation.then(() => this.root.parentNode && this.draw());
      }
      // New text may have changed the room, and the observer would then draw all this again.
      if (!this.measure()) return;
      this.plot.setAttribute("aria-label", this.title.textContent);
      const layout = { ...themed(panel.layout), ...this.size, paper_bgcolor: "#0000", plot_bgcolor: "#0000" };
      Plotly.react(this.plot, themed(panel.data), layout, { displayModeBar: false, doubleClick: false });
    } else if (moved.traces.length) {
      const end = () => animation === this.animation && (this.animation = null);
      const animation = Plotly.animate(this.plot, moved, AT_ONCE).then(end, end); // a newer frame rejects it
      this.animation = animation;
    }
    this.drawnSetting = this.setting;
    this.drawn = panel;
  }

  // The traces whose points moved, or null if anything else changed.
  movedTraces({ layout, data }) {
    if (layout !== this.drawn.layout || data.length !== this.drawn.data.length) return null;
    const changes = [];
    for (const [index, trace] of data.entries()) {
      const before = this.drawn.data[index];
      const keys = Object.keys({ ...before, ...trace }).filter((key) => trace[key] !== before[key]);
      if (keys.length && (trace.type !== "scatter" || !keys.every((key) => MOVABLE.has(key)))) return null;
      changes.push(Object.fromEntries(keys.map((key) => [key, trace[key]])));
    }
    // Plotly stacks the animated traces together, so those that lie between them must come along.
    const moved = changes.map((change) => Object.keys(change).length > 0);
    const traces = [...changes.keys()].slice(moved.indexOf(true), moved.lastIndexOf(true) + 1);
    return { traces, data: traces.map((index) => changes[index]) };
  }

  point(event) {
    if (!this.frame.matches(".pv-pointer") || event.buttons !== 1 || !this.drawn) return;
    const { margin, xaxis, yaxis, width, height } = this.plot.layout;
    const box = this.plot.getBoundingClientRect();
    const across = (event.clientX - box.left - margin.l) / (width - margin.l - margin.r);
    const up = 1 - (event.clientY - box.top - margin.t) / (height - margin.t - margin.b);
    if (event.type === "pointerdown") {
      if (Math.min(across, up) < 0 || Math.max(across, up) > 1) return;
      event.preventDefault(); // keeps Plotly from starting a drag of its own
      this.frame.setPointerCapture(event.pointerId);
      // The ranges are held for the whole drag, lest a widening axis run away from the pointer.
      this.grabbed = [xaxis, yaxis].map(({ range, type }) => ({ range: [...range], type }));
    } else if (!this.frame.hasPointerCapture(event.pointerId)) return;
    const [x, y] = [across, up].map((share, i) => {
      const { range: [low, high], type } = this.grabbed[i];
      const position = low + share * (high - low);
      return type === "log" ? 10 ** position : position;
    });
    this.board.report({ type: "point", key: this.panel.key, x, y, dragged: event.type === "pointermove" });
  }

  save(format) {
    const { key, title, note, layout, data } = this.panel;
    const figure = this.board.themed({
      data: data.map((trace) => ({ ...trace, showlegend: !!trace.name && trace.type === "scatter" })),
      layout: { ...layout, showlegend: true, title: { text: `<b>${title}</b>  ${note}`, x: 0.02 },
        legend: { orientation: "h", y: -0.16, traceorder: "normal" }, margin: { l: 90, r: 20, t: 60, b: 70 } },
    });
    Plotly.downloadImage(figure, { format, filename: `prviz-${key}`, width: 960, height: 540, scale: format === "png" ? 2 : 1 });
  }

  remove() {
    this.observer.disconnect();
    Plotly.purge(this.plot);
    this.root.remove();
  }
}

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
    // Plotly writes into what it is given, so this always copies.
    this.themed = (value) => {
      if (value?.dark) return value[this.theme];
      if (Array.isArray(value)) return value.map(this.themed);
      if (value?.constructor !== Object) return value;
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, this.themed(inner)]));
    };
    this.observer = new MutationObserver(() => this.scene && this.draw(this.scene));
    this.observer.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  }

  draw(scene) {
    const theme = document.body.dataset.jpThemeLight === "false" ? "dark" : "light";
    const pins = JSON.stringify([theme, scene.pins]);
    Object.assign(this, { scene, theme });
    setText(this.notice, scene.notice);
    setText(this.message, scene.message);
    if (pins !== this.pinsShown) this.drawPins(scene.pins ?? []);
    this.pinsShown = pins;
    const keys = scene.panels.map((panel) => panel.key);
    if (keys.join() !== this.keysShown) this.arrange(keys);
    this.keysShown = keys.join();
    this.root.classList.toggle("pv-large", !!scene.present);
    for (const panel of scene.panels) this.plots.get(panel.key).label(panel);
    for (const plot of this.plots.values()) plot.draw();
  }

  drawPins(pins) {
    this.pins.replaceChildren();
    for (const [index, { label, line }] of pins.entries()) {
      const chip = element("span", "pv-pin", this.pins);
      chip.innerHTML = swatch(this.themed({ line }));
      element("span", "", chip).textContent = chip.title = label;
      if (this.report) button("✕", `Unpin ${label}`, chip, () => this.report({ type: "unpin", index }));
    }
  }

  arrange(keys) {
    for (const [key, plot] of this.plots) {
      if (!keys.includes(key)) {
        plot.remove();
        this.plots.delete(key);
      }
    }
    for (const [index, key] of keys.entries()) {
      if (this.plots.has(key)) continue;
      this.plots.set(key, new Plot(this, key));
      this.grid.insertBefore(this.plots.get(key).root, this.grid.children[index] ?? null);
    }
    this.root.dataset.count = this.grid.dataset.count = keys.length;
  }

  remove() {
    this.observer.disconnect();
    for (const plot of this.plots.values()) plot.remove();
  }
}
