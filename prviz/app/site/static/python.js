// Starts Pyodide with the packages of this site, for a page's worker and for JupyterLite's.
// The manifest is never taken from a cache, and every other file's name changes with its content,
// so a republished site serves no stale package.

const address = (file) => new URL(file.file_name, import.meta.url).href;
const fetchFromHost = self.fetch.bind(self);
const downloads = new Map(); // by address, until Pyodide takes them
let manifest;

// Pyodide fetches one stage's files at a time, and tells nobody of their progress or failure.
// So they are all downloaded here, at once, and handed over when it asks.
self.fetch = (resource, options) => {
  const key = String(resource);
  const download = downloads.get(key);
  downloads.delete(key);
  return download ?? fetchFromHost(resource, options);
};

async function download(url, size, onBytes, options) {
  const name = url.split("/").pop(), pieces = [];
  let response;
  try {
    response = await fetchFromHost(url, options);
    for (let reader = response.body.getReader(), piece; !(piece = await reader.read()).done; ) {
      pieces.push(piece.value);
      onBytes?.(piece.value.length);
    }
  } catch {
    throw new Error(`The connection failed while downloading ${name}.`);
  }
  if (!response.ok) throw new Error(`The host answered ${response.status} when asked for ${name}.`);
  const content = new Blob(pieces);
  if (size && content.size !== size) throw new Error(`The host sent a damaged copy of ${name}.`);
  return new Response(content, { headers: { "Content-Type": name.endsWith(".wasm") ? "application/wasm" : "" } });
}

// Calls `onProgress` with the share that has arrived.
function downloadAll(files, onProgress) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  let arrived = 0;
  return Promise.all(files.map((file) => {
    const response = download(address(file), file.size, (bytes) => onProgress?.((arrived += bytes) / total));
    downloads.set(address(file), response);
    return response;
  }));
}

function packagesUpTo(group) {
  return Object.values(manifest.lock.packages).filter((each) => each.group <= manifest.groups.indexOf(group));
}

// Pyodide only logs this failure, and then waits for ever.
function instantiationFailure() {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = (...parts) => instantiate(...parts).catch((error) => {
      reject(new Error(`This browser cannot run Python (${error.message}). Try a recent one.`));
      throw error;
    });
  });
}

// `group` is one of those in pins.toml. JupyterLite calls this in place of Pyodide's own function.
export async function loadPyodide({ group = "editor", onProgress, ...options }) {
  if (!self.WebAssembly) throw new Error("WebAssembly is switched off in this browser.");
  manifest = await (await download(new URL("manifest.json", import.meta.url).href, 0, null, { cache: "no-cache" })).json();
  const packages = packagesUpTo(group);
  const downloaded = downloadAll([manifest.wasm, manifest.stdlib, ...packages], onProgress);
  const start = async () => {
    const [loader, module] = await Promise.all([manifest.loader, manifest.module].map((file) => import(address(file))));
    return loader.loadPyodide({
      ...options,
      createPyodideModule: module.default,
      indexURL: new URL(".", address(manifest.wasm)).href,
      stdLibURL: address(manifest.stdlib),
      lockFileContents: manifest.lock,
      packageBaseUrl: new URL(".", import.meta.url).href,
      packages: packages.map(({ name }) => name),
      env: { PLOTLY_RENDERER: "plotly_mimetype" }, // the default would ask another host for MathJax
    });
  };
  const [pyodide] = await Promise.race([instantiationFailure(), Promise.all([start(), downloaded])]);
  return pyodide;
}

export async function loadGroup(pyodide, group, onProgress) {
  const packages = packagesUpTo(group).filter(({ name }) => !(name in pyodide.loadedPackages));
  await downloadAll(packages, onProgress);
  await pyodide.loadPackage(packages.map(({ name }) => name));
}
