
// Connects a board to its controller. prviz/live/messages.py lists what they say to each other.

const PATIENCE = 80; // milliseconds, after which a scene that was announced counts as late

async function loadPlotly(bytes) {
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const code = await new Response(unzipped, { headers: { "Content-Type": "text/javascript" } }).blob();
  const url = URL.createObjectURL(code);
  await import(url);
  URL.revokeObjectURL(url);
}

function unpack(value, numbers) {
  if (value?.offset === undefined) return value;
  const { offset, shape: [rows, columns] } = value;
  const read = (start, length) => numbers.slice(start, start + length);
  if (columns === undefined) return read(offset, rows);
  return Array.from({ length: rows }, (_, row) => read(offset + row * columns, columns));
}

// Whatever did not change keeps its identity, which is how a plot knows what to redraw.
function patched(before, patch, numbers) {
  const data = patch.data.map((changes, index) => {
    const entries = Object.entries(changes).map(([key, value]) => [key, unpack(value, numbers)]);
    const trace = patch.whole ? {} : before.data[index];
    return entries.length ? { ...trace, ...Object.fromEntries(entries) } : trace;
  });
  return { ...before, ...patch, data };
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" })); // the mark tells Excel it is UTF-8
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}

class Connection {
  constructor(model, root) {
    Object.assign(this, { model, root, board: new Board(root, (event) => this.report(event)) });
  }

  // A drag sends one position for each scene that comes back, so that none queue up in Python.
  report(event) {
    this.nextPoint = null;
    if (event.dragged && this.awaitsAnswer) return void (this.nextPoint = event);
    this.awaitsAnswer = event.type === "point";
    this.send(event);
  }

  send(message) {
    try {
      this.model.send(message);
    } catch {
      // The kernel has gone, as it does while a page unloads. A page that stays says so itself.
    }
  }

  async receive(message, buffers) {
    if (message.type === "scene") {
      this.update(message, buffers[0]);
    } else if (message.type === "working") {
      this.lateTimer ??= setTimeout(() => this.board.showWaiting(), PATIENCE);
    } else if (message.type === "plotly") {
      if (!window.Plotly) await loadPlotly(buffers[0]);
      window.dispatchEvent(new Event("prviz-plotly"));
    } else if (window.prvizHandled !== message.id) {
      window.prvizHandled = message.id; // once, however many views show this explorer
      if (message.type === "download") download(message.name, message.text);
      if (message.type === "copy") navigator.clipboard?.writeText(message.text).catch(() => {});
    }
  }

  update(message, { buffer, byteOffset, byteLength }) {
    // Patches need their predecessor, which a new view or a dropped connection has missed.
    const isWhole = message.panels.every((patch) => patch.whole && patch.layout);
    if (!isWhole && message.serial !== this.scene?.serial + 1) return this.scene && this.send({ type: "hello" });
    const before = new Map(this.scene?.panels.map((panel) => [panel.key, panel]));
    const numbers = new Float64Array(buffer.slice(byteOffset, byteOffset + byteLength));
    const panels = message.panels.map((patch) => patched(before.get(patch.key), patch, numbers));
    this.scene = { ...message, panels };
    clearTimeout(this.lateTimer);
    this.lateTimer = null;
    this.awaitsAnswer = false;
    if (this.nextPoint) this.report(this.nextPoint);
    this.root.classList.add("pv-live");
    this.draw();
  }

  // Draws at once, but no more than once between paints: the latest scene wins.
  draw() {
    const { scene } = this;
    if (this.awaitsPaint || !scene || scene === this.board.scene || !window.Plotly) return;
    this.awaitsPaint = true;
    requestAnimationFrame(() => setTimeout(() => {
      this.awaitsPaint = false;
      if (this.isClosed) return;
      this.send({ type: "drawn", serial: scene.serial });
      this.assist();
      this.draw();
    }));
    this.board.draw(scene);
  }

  assist() {
    const explorer = this.root.closest(".pv-explorer");
    if (!explorer) return;
    this.stopAssisting ??= assist(explorer, () => this.scene.readouts);
    nameControls(explorer, this.scene.readouts);
  }

  // One explorer asks for Plotly on behalf of the page, unless that request has gone unanswered.
  greet() {
    const needsPlotly = !window.Plotly && !(Date.now() - window.prvizAskedForPlotly < 3000);
    if (needsPlotly) window.prvizAskedForPlotly = Date.now();
    this.send({ type: "hello", needsPlotly });
  }

  // When a cell fails, JupyterLite drops every message that is waiting, a greeting among them.
  greetUntilAnswered() {
    setTimeout(() => {
      if (this.isClosed || (this.scene && window.Plotly)) return;
      if (this.scene) this.greet();
      else this.send({ type: "hello" }); // these may pile up, so they ask for no Plotly
      this.greetUntilAnswered();
    }, 2000);
  }

  onKey(event) {
    if (!this.root.closest(".pv-explorer")?.contains(event.target)) return;
    if (this.root.dataset.state === "moving") this.board.restAfter(REST); // lest Plotly delay the answer
    if (event.key === "Escape") this.send({ type: "escape" });
    if (event.key === "End" && event.target.closest(".pv-timeline")) {
      event.preventDefault();
      event.stopPropagation(); // the slider would jump to the end of its first range
      this.send({ type: "end" });
    }
  }

  close() {
    this.isClosed = true;
    clearTimeout(this.lateTimer);
    this.stopAssisting?.();
    this.board.remove();
  }
}

export default {
  render({ model, el }) {
    const connection = new Connection(model, el), listeners = new AbortController();
    const { signal } = listeners, receive = connection.receive.bind(connection);
    document.addEventListener("keydown", (event) => connection.onKey(event), { capture: true, signal });
    window.addEventListener("prviz-plotly", () => (window.Plotly ? connection.draw() : connection.greet()), { signal });
    model.on("msg:custom", receive);
    connection.greet();
    if (document.querySelector("[data-jupyter-lite-root]")) connection.greetUntilAnswered();
    return () => {
      listeners.abort();
      model.off("msg:custom", receive);
      connection.close();
    };
  },
};
