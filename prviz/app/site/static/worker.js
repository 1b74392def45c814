// A page's Python. It answers each request from live.js, in order, with a result or an error.

import { loadGroup, loadPyodide } from "../python/python.js";

let pyodide, kernel, queue = Promise.resolve();

const report = (text, share) => postMessage({ progress: { text, share } });
const downloading = (what, next) => (share) => (share < 1 ? report(`Downloading ${what}`, share) : report(next));

const actions = {
  async start() {
    pyodide = await loadPyodide({ group: "explorers", onProgress: downloading("Python", "Starting Python") });
    pyodide._api.on_fatal = (error) => postMessage({ fatal: error.message });
    report("Importing NumPy and prviz");
    const post = (text, buffers) => postMessage({ text, buffers }, buffers.map(({ buffer }) => buffer));
    kernel = pyodide.pyimport("prviz.app.site.page_kernel").PageKernel(post);
  },

  // What a lesson's cells need beyond an explorer: more packages, and the lesson's own files.
  async prepareCells(files) {
    await loadGroup(pyodide, "cells", downloading("Plotly", "Unpacking Plotly"));
    for (const [path, url] of Object.entries(files)) {
      const response = await fetch(url, { cache: "no-cache" });
      if (!response.ok) throw new Error(`The host answered ${response.status} when asked for ${path}.`);
      pyodide.FS.mkdirTree(pyodide.PATH.dirname(`${pyodide.FS.cwd()}/${path}`));
      pyodide.FS.writeFile(path, new Uint8Array(await response.arrayBuffer()));
    }
  },
};

// Of a Python traceback, the reader is shown the exception alone.
function reason(error) {
  const at = error.type ? error.message.lastIndexOf(`${error.type}:`) : -1;
  return at < 0 ? error.message : error.message.slice(at).trim();
}

onmessage = ({ data: { id, action, parts } }) => {
  queue = queue.then(async () => {
    try {
      postMessage({ id, result: await (actions[action] ?? kernel[action])(...parts) });
    } catch (error) {
      console.warn(error);
      postMessage({ id, error: reason(error) });
    }
  });
};
