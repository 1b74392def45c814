
// One panel: its heading, its legend, and its Plotly plot.

const GLYPHS = { circle: "●", "circle-open": "○", diamond: "◆", square: "■", "x-thin": "✕", x: "✕",
  "triangle-up": "▲", "triangle-down": "▼", star: "★" };
const SMALLEST_PLOT = 20; // pixels; anything less is hidden, or has yet to be laid out

function swatch(trace, theme) {
  const { line, marker, fillcolor } = themed({ line: trace.line, marker: trace.marker, fillcolor: trace.fillcolor }, theme);
  if (marker) return `<b style="color:${marker.color}">${GLYPHS[marker.symbol] ?? "●"}</b>`;
  const dashes = DASHES[line.dash]?.map((length) => 2.6 * length) ?? "";
  const shape = fillcolor
    ? `<rect x="2" width="20" height="12" fill="${fillcolor}" stroke="#8886"/>`
    : `<path d="M0 6H24" stroke="${line.color}" stroke-width="3" stroke-dasharray="${dashes}"/>`;
  return `<svg viewBox="0 0 24 12" aria-hidden="true">${shape}</svg>`;
}

// Where the axes lie in a plot of this size, and the maps between their units and pixels.
// Equal scales are worked out here and not by Plotly, so that a sketch and a click agree with it.
function placeAxes({ margin, xaxis, yaxis }, size) {
  const room = { width: size.width - margin.l - margin.r, height: size.height - margin.t - margin.b };
  let { width, height } = room;
  if (yaxis.scaleanchor) {
    const [wide, high] = [xaxis, yaxis].map(({ range }) => Math.abs(range[1] - range[0]));
    const pixelsPerUnit = Math.min(width / wide, height / high);
    [width, height] = [Math.round(wide * pixelsPerUnit), Math.round(high * pixelsPerUnit)];
  }
  const left = margin.l + Math.round((room.width - width) / 2), top = margin.t + Math.round((room.height - height) / 2);
  const [x, y] = [xaxis, yaxis].map(({ type, range: [low, high] }) => {
    const isLog = type === "log";
    return {
      share: (value) => ((isLog ? Math.log10(value) : value) - low) / (high - low),
      value: (share) => (isLog ? 10 ** (low + share * (high - low)) : low + share * (high - low)),
    };
  });
  const across = (value) => width * x.share(value), down = (value) => height * (1 - y.share(value));
  return { left, top, width, height, x, y, across, down };
}

// The labels of chosen ticks, less those that would run into the next. Plotly would turn them
// on end, and into the axis's title.
function labelsThatFit({ tickvals, ticktext }, across, fontSize) {
  let edge = Infinity;
  const fits = (text, index) => {
    const centre = across(tickvals[index]), half = 0.28 * fontSize * text.length + 2;
    if (centre + half > edge) return false;
    edge = centre - half;
    return true;
  };
  return ticktext.reduceRight((later, text, index) => [fits(text, index) ? text : "", ...later], []);
}

class Plot {
  constructor(board, key) {
    this.board = board;
    this.root = element("section", "pv-panel");
    this.root.dataset.key = key;
    const header = element("header", "", this.root);
    this.title = element("strong", "", header);
    this.note = element("span", "pv-note", header);
    this.legend = element("div", "pv-legend", this.root);
    this.frame = element("div", "pv-frame", this.root);
    this.plot = element("div", "pv-plot", this.frame);
    this.plot.setAttribute("role", "img");
    this.sketch = new Sketch(this.frame);
    const tools = element("span", "pv-tools", this.root);
    button("SVG", "Save as SVG", tools, () => this.save("svg"));
    button("PNG", "Save as PNG", tools, () => this.save("png"));
    if (board.report) {
      button("⤢", "Enlarge or restore", tools, () => board.report({ type: "zoom", key }));
      button("✕", "Hide", tools, () => board.report({ type: "hide", key }));
    }
    // A tap arrives as a mouse's press, and a swipe does not: it scrolls, if Plotly never sees it.
    this.frame.addEventListener("mousedown", (event) => this.press(event), true);
    this.frame.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
    this.observer = new ResizeObserver(() => this.panel && board.resized(this));
    this.observer.observe(this.frame);
  }

  // Takes the next panel, and writes the text around its plot.
  label(panel) {
    const { theme, report } = this.board;
    this.panel = panel;
    setMarkup(this.title, rich(panel.title));
    const note = [panel.note, report && panel.hint].filter(Boolean).join(" · ");
    setMarkup(this.note, rich(note));
    const named = panel.data.filter((trace) => trace.name && trace.type === "scatter" && trace.meta !== "pin");
    setMarkup(this.legend, named.map((trace) => `<span>${swatch(trace, theme)} ${rich(trace.name)}</span>`).join(""));
    this.frame.classList.toggle("pv-pointer", Boolean(panel.pointer && report));
  }

  // Whether Plotly's own drawing is up to date.
  get isAtRest() {
    const { panel, drawn } = this;
    return this.hasSameAxes() && !this.isSketching && panel.data.length === drawn.data.length
      && panel.data.every((trace, index) => trace === drawn.data[index]);
  }

  get isSketching() {
    return this.frame.classList.contains("pv-sketching");
  }

  hasSameAxes() {
    return this.panel.layout === this.drawn?.layout && this.board.theme === this.drawn.theme;
  }

  // Shows the panel in the quickest way that is faithful.
  draw() {
    if (this.isAtRest) return;
    const others = (data) => data.filter((trace) => !canSketch(trace));
    const [now, before] = [others(this.panel.data), others(this.drawn?.data ?? [])];
    const isSame = (trace, i) => trace === before[i] || (trace.text && JSON.stringify(trace) === JSON.stringify(before[i]));
    if (!this.hasSameAxes() || now.length !== before.length || !now.every(isSame)) return this.drawWhole();
    this.sketch.draw(this.panel.data.filter(canSketch), this.axes, this.board.theme);
    this.frame.classList.add("pv-sketching");
  }

  measure() {
    const size = { width: this.frame.clientWidth, height: this.frame.clientHeight };
    return Math.min(size.width, size.height) > SMALLEST_PLOT ? size : null;
  }

  drawWhole() {
    const size = this.measure() ?? this.drawn?.size; // a hidden plot keeps its last size
    if (!size) return;
    const { panel: { layout, data }, board: { theme } } = this;
    this.axes = placeAxes(layout, size);
    const { left, top, width, height } = this.axes;
    const margin = { l: left, r: size.width - left - width, t: top, b: size.height - top - height };
    const whole = { ...themed(layout, theme), ...size, margin, paper_bgcolor: "#0000", plot_bgcolor: "#0000" };
    for (const axis of [whole.xaxis, whole.yaxis]) {
      // The last two spare Plotly its handles for zooming, and measuring labels that it has spaced.
      const tickangle = axis.tickvals ? "auto" : 0;
      Object.assign(axis, { scaleanchor: false, fixedrange: true, tickangle });
    }
    if (layout.xaxis.tickvals && layout.xaxis.type === "linear") {
      const ticktext = labelsThatFit(layout.xaxis, this.axes.across, layout.font.size);
      Object.assign(whole.xaxis, { ticktext, tickangle: 0 });
    }
    Plotly.react(this.plot, themed(data, theme), whole, { displayModeBar: false, doubleClick: false });
    this.plot.setAttribute("aria-label", this.title.textContent);
    this.frame.classList.remove("pv-sketching");
    this.drawn = { layout, data, theme, size };
  }

  press(event) {
    if (!this.frame.matches(".pv-pointer") || event.button !== 0 || !this.drawn) return;
    if (event.detail > 1 && this.board.lastPressed !== this) return; // a double click begun on a button
    // These are held for the whole drag, lest a widening axis run away from the pointer.
    const { axes, panel: { key } } = this, box = this.frame.getBoundingClientRect();
    const sharesOf = ({ clientX, clientY }) =>
      [(clientX - box.left - axes.left) / axes.width, 1 - (clientY - box.top - axes.top) / axes.height];
    if (sharesOf(event).some((share) => share < 0 || share > 1)) return;
    event.preventDefault();
    event.stopPropagation(); // keeps Plotly from starting a drag of its own
    this.board.lastPressed = this;
    const report = (event) => {
      const [across, up] = sharesOf(event), dragged = event.type === "mousemove";
      this.board.report({ type: "point", key, x: axes.x.value(across), y: axes.y.value(up), dragged });
    };
    report(event);
    addEventListener("mousemove", report);
    addEventListener("mouseup", () => removeEventListener("mousemove", report), { once: true });
  }

  save(format) {
    const { key, title, note, layout, data } = this.panel;
    const figure = themed({
      data: data.map((trace) => ({ ...trace, showlegend: Boolean(trace.name) && trace.type === "scatter" })),
      layout: { ...layout, showlegend: true, title: { text: `<b>${title}</b>  ${note}`, x: 0.02 },
        legend: { orientation: "h", y: -0.16, traceorder: "normal" }, margin: { l: 90, r: 20, t: 60, b: 70 } },
    }, this.board.theme);
    Plotly.downloadImage(figure, { format, filename: `prviz-${key}`, width: 960, height: 540, scale: format === "png" ? 2 : 1 });
  }

  remove() {
    this.observer.disconnect();
    Plotly.purge(this.plot);
    this.root.remove();
  }
}
