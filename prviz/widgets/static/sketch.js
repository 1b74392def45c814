
// While things move, lines, areas and markers are sketched over Plotly's axes. That is ten times
// quicker than Plotly's own drawing, which returns as soon as they rest.

const SVG = "http://www.w3.org/2000/svg";
const DASHES = { solid: [], dot: [1, 1], dash: [3, 3], longdash: [5, 5], dashdot: [3, 1, 1, 1] };
const circle = (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const SHAPES = {
  circle,
  "circle-open": circle,
  diamond: (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r} ${-1.3 * r} ${1.3 * r} ${-1.3 * r} ${-1.3 * r}z`,
  square: (r) => `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
  "triangle-up": (r) => `m${-1.15 * r} ${r / 2}h${2.3 * r}l${-1.15 * r} ${-1.5 * r}z`,
  "x-thin": (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
};

const canSketch = ({ mode, x, line, marker }) =>
  x?.length >= 0 && (mode === "lines" ? (line.dash ?? "solid") in DASHES : mode === "markers" && marker.symbol in SHAPES);

function paint({ line, marker, fillcolor }) {
  if (marker) {
    const fill = marker.symbol.includes("open") ? "none" : marker.color;
    return { fill, stroke: marker.line.color, "stroke-width": marker.line.width, "stroke-dasharray": "none" };
  }
  const dashes = DASHES[line.dash ?? "solid"]?.map((length) => length * Math.max(line.width, 3)).join();
  return { fill: fillcolor ?? "none", stroke: line.color ?? "none", "stroke-width": line.width, "stroke-dasharray": dashes || "none" };
}

function outline({ x, y, marker }, { across, down }) {
  const shape = marker ? SHAPES[marker.symbol](marker.size / 2) : "";
  let path = "", command = "M";
  for (let i = 0; i < x.length; i++) {
    const left = Math.round(10 * across(x[i])) / 10, top = Math.round(10 * down(y[i])) / 10;
    const known = Number.isFinite(left + top);
    if (known) path += `${command}${left} ${top}${shape}`;
    command = known && !marker ? "L" : "M";
  }
  return path;
}

class Sketch {
  constructor(frame) {
    this.root = frame.appendChild(document.createElementNS(SVG, "svg"));
    this.root.classList.add("pv-sketch");
    this.traces = [];
  }

  draw(traces, axes, theme) {
    if (axes !== this.axes) {
      this.root.style.cssText = `left: ${axes.left}px; top: ${axes.top}px; width: ${axes.width}px; height: ${axes.height}px`;
      this.traces = [];
    }
    const paths = this.root.children;
    while (paths.length > traces.length) this.root.lastChild.remove();
    for (const [index, trace] of traces.entries()) {
      if (trace === this.traces[index]) continue;
      const path = paths[index] ?? this.root.appendChild(document.createElementNS(SVG, "path"));
      const attributes = { ...themed(paint(trace), theme), d: outline(trace, axes) };
      for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, value);
    }
    Object.assign(this, { traces, axes });
  }
}
