// Timings taken inside the page. A change counts once a frame that holds it has been painted.

const painted = () => new Promise((resolve) => requestAnimationFrame(() => {
  const channel = new MessageChannel(); // its message runs just after the frame is rendered
  channel.port1.onmessage = resolve;
  channel.port2.postMessage(0);
}));
const plots = () => [...document.querySelectorAll(".js-plotly-plot")].filter((plot) => plot.offsetParent);
const sketched = (plot) => plot.parentNode.matches(".pv-sketching");
const curves = () => plots().map((plot) => [...plot.parentNode.querySelectorAll(sketched(plot) ? ".pv-sketch path" : "path.js-line")].map((p) => p.getAttribute("d")).join());
const board = () => [...document.querySelectorAll(".pv-board")].find((node) => node.offsetParent);

async function timeUntil(done, act) {
  const start = performance.now();
  act();
  do await painted(); while (!done() && performance.now() - start < 20000);
  return performance.now() - start;
}

const key = (handle, key) => handle.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

const shown = () => [board().dataset.query, board().parentNode.querySelector(".pv-sheet").className].join();

function use(control, direction) {
  if (control.matches(".noUi-handle")) return key(control, direction);
  if (control.matches("select")) {
    // The last preset, since the first can be the settings that are already on show.
    control.selectedIndex = control.closest(".pv-presets") ? control.length - 1 : (control.selectedIndex + 1) % control.length;
    return control.dispatchEvent(new Event("change", { bubbles: true }));
  }
  if (control.matches(".pv-pointer")) {
    const { x, y, width, height } = control.getBoundingClientRect();
    const across = direction === "ArrowLeft" ? 0.45 : 0.7;
    const place = { clientX: x + across * width, clientY: y + 0.4 * height, bubbles: true };
    return ["mousedown", "mouseup"].map((type) => control.dispatchEvent(new MouseEvent(type, place)));
  }
  control.click();
}

window.stopwatch = {
  // From the start of navigation until four plots show curves.
  async firstPaint() {
    await timeUntil(() => curves().filter(Boolean).length >= 4, () => {});
    return performance.now();
  },

  // From a key press on a slider until the first three plots have all changed.
  sliderToPaint(handle, direction) {
    const before = curves().slice(0, 3), query = board()?.dataset.query;
    const isAnswer = () => !query || board().dataset.query !== query; // and not the last move's late additions
    return timeUntil(() => isAnswer() && before.every((old, i) => old !== curves()[i]), () => key(handle, direction));
  },

  // From using any control until the page answers, if only with "Computing…", and until it has new plots.
  async response(control, direction) {
    const before = shown();
    const answer = await timeUntil(() => board()?.dataset.query && shown() !== before, () => use(control, direction));
    const drawn = () => board().dataset.state !== "waiting";
    return [answer, answer + (drawn() ? 0 : await timeUntil(drawn, () => {}))];
  },

  // Distinct pictures a second, while the mouse moves the handle one stop on every frame.
  async drag(handle, seconds) {
    const { x, y, width } = handle.getBoundingClientRect();
    const stop = handle.closest(".noUi-base").clientWidth / 57;
    const mouse = (type, offset) => handle.dispatchEvent(
      new MouseEvent(type, { clientX: x + width / 2 + offset * stop, clientY: y, buttons: 1, bubbles: true }));
    let frames = 0, last = curves()[1];
    const start = performance.now();
    mouse("mousedown", 0);
    for (let move = 0; performance.now() - start < 1000 * seconds; move++) {
      mouse("mousemove", Math.abs(((move + 11) % 30) - 15) - 4);
      await painted();
      frames += last !== (last = curves()[1]);
    }
    mouse("mouseup", 0);
    return frames / seconds;
  },
};
