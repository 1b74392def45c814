
// Connects boards to the kernel. It follows board.js in one module.

async function loadPlotly(bytes) {
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const code = await new Response(unzipped, { headers: { "Content-Type": "text/javascript" } }).blob();
  const url = URL.createObjectURL(code);
  await import(url);
  URL.revokeObjectURL(url);
}

// Into plain arrays, because Plotly.animate reads a typed array key by key.
function unpack(value, numbers) {
  if (value?.offset === undefined) return value;
  const { offset, shape: [rows, columns] } = value;
  const read = (start, length) => Array.from(numbers.subarray(start, start + length));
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

export default {
  render({ model, el }) {
    let scene, scheduled, point, removed;
    const board = new Board(el, (event) => {
      if (!event.dragged) return model.send(event);
      if (!point) requestAnimationFrame(() => (model.send(point), (point = null))); // one a frame
      point = event;
    });

    // Draws at once, but no more than once between paints: the latest scene wins.
    function schedule() {
      if (scheduled || !scene || scene === board.scene || !window.Plotly) return;
      const { serial, status, query } = scene;
      scheduled = requestAnimationFrame(() => setTimeout(() => {
        scheduled = null;
        if (removed) return;
        model.send({ type: "drawn", serial });
        schedule();
      }));
      board.draw(scene);
      Object.assign(el.dataset, { query, state: status });
    }

    async function receive(message, buffers) {
      if (message.type === "scene") {
        const before = new Map(scene?.panels.map((panel) => [panel.key, panel]));
        // Patches need their predecessor, which a new view or a dropped connection has missed.
        if (message.serial !== scene?.serial + 1 && !message.panels.every((patch) => patch.whole && patch.layout)) {
          return scene && model.send({ type: "hello" });
        }
        const [{ buffer, byteOffset, byteLength }] = buffers;
        const numbers = new Float64Array(buffer.slice(byteOffset, byteOffset + byteLength));
        scene = { ...message, panels: message.panels.map((patch) => patched(before.get(patch.key), patch, numbers)) };
        schedule();
      } else if (message.type === "plotly" && !window.Plotly) {
        await loadPlotly(buffers[0]);
        window.dispatchEvent(new Event("prviz-plotly"));
      } else if (window.prvizHandled !== message.id) {
        window.prvizHandled = message.id; // once, however many views show this explorer
        if (message.type === "download") download(message.name, message.text);
        if (message.type === "copy") navigator.clipboard?.writeText(message.text).catch(() => {});
      }
    }

    // One explorer asks for Plotly on behalf of the page, unless that request has gone unanswered.
    function greet() {
      const needsPlotly = !window.Plotly && !(Date.now() - window.prvizAskedForPlotly < 3000);
      if (needsPlotly) window.prvizAskedForPlotly = Date.now();
      model.send({ type: "hello", needsPlotly });
    }

    const onPlotly = () => (window.Plotly ? schedule() : greet());

    function onKey(event) {
      if (!el.closest(".pv-explorer")?.contains(event.target)) return;
      if (event.key === "Escape") model.send({ type: "escape" });
      if (event.key === "End" && event.target.closest(".pv-timeline")) {
        event.preventDefault();
        event.stopPropagation(); // the slider would jump to the end of its first range
        model.send({ type: "end" });
      }
    }

    document.addEventListener("keydown", onKey, true);
    model.on("msg:custom", receive);
    window.addEventListener("prviz-plotly", onPlotly);
    greet();
    return () => {
      document.removeEventListener("keydown", onKey, true);
      model.off("msg:custom", receive);
      window.removeEventListener("prviz-plotly", onPlotly);
      removed = true;
      board.remove();
    };
  },
};
