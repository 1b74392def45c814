
// Draws the figures and frozen explorers of an exported page. It follows board.js.

document.body.dataset.jpThemeLight = !matchMedia("(prefers-color-scheme: dark)").matches;
const contentOf = (node) => JSON.parse(node.firstElementChild.textContent);

for (const node of document.querySelectorAll(".pv-figure")) {
  const { data, layout } = contentOf(node);
  Plotly.newPlot(node, data, layout, { responsive: true, displayModeBar: false });
}

for (const node of document.querySelectorAll(".pv-frozen")) {
  const { scenes, first, symbols } = contentOf(node);
  const label = element("label", "", node);
  label.hidden = scenes.length === 1;
  const slider = Object.assign(element("input", "", label), { type: "range", max: scenes.length - 1, value: first });
  const readout = element("strong", "", label);
  const board = new Board(element("div", "", node));
  slider.oninput = () => {
    readout.textContent = scenes[slider.value].label;
    board.draw(scenes[slider.value]);
  };
  slider.oninput();
  const key = element("details", "", node);
  element("summary", "", key).textContent = "Symbols";
  for (const [symbol, meaning] of Object.entries(symbols)) element("div", "", key).textContent = `${symbol}: ${meaning}`;
}
