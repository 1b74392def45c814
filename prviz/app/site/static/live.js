// Python in a worker, and ipywidgets' own manager to show its widgets. A page starts one `Python`.

const SCRIPT = new URL(document.currentScript.src), ASSETS = new URL(".", SCRIPT);
const asset = (name) => new URL(name + SCRIPT.search, ASSETS).href; // the query names the build

function loadElement(tag, properties) {
  return new Promise((onload, reject) => {
    const name = (properties.src ?? properties.href).match(/([^/?]+)(\?.*)?$/)[1];
    const onerror = () => reject(new Error(`${name} could not be downloaded.`));
    document.head.prepend(Object.assign(document.createElement(tag), properties, { onload, onerror }));
  });
}

async function plotlyLoaded() {
  if (!window.Plotly && document.readyState !== "complete") await new Promise((resolve) => addEventListener("load", resolve));
  if (!window.Plotly) throw new Error("plotly.js could not be downloaded.");
}

// JupyterLab's colours and sizes, which widgets use. They lie where Voila serves them.
function loadTheme(isDark) {
  const href = new URL(`api/themes/@jupyterlab/theme-${isDark ? "dark" : "light"}-extension/index.css`, ASSETS).href;
  document.body.dataset.baseUrl = ASSETS.href;
  return loadElement("link", { rel: "stylesheet", href });
}

// The widgets' scripts are AMD modules. widgets.js only lists them, in `prvizModules`.
const loadedModules = new Map([["module", { uri: asset("widgets.js") }]]);
function widgetModule(name) {
  if (!loadedModules.has(name)) {
    const [needs, factory] = prvizModules[name];
    loadedModules.set(name, factory(...needs.map(widgetModule)));
  }
  return loadedModules.get(name);
}

// One widget's channel, as ipywidgets expects to find it.
class Comm {
  static sent = 0;
  waiting = []; // messages that came before the widget's model was ready

  constructor(python, id) {
    Object.assign(this, { python, comm_id: id });
  }

  on_msg(listener) {
    this.listener = listener;
    queueMicrotask(() => this.waiting.splice(0).forEach(listener));
  }

  on_close(listener) {
    this.closed = listener;
  }

  deliver(message) {
    if (this.listener && !this.waiting.length) this.listener(message);
    else this.waiting.push(message);
  }

  // A model holds back its next change until it hears that this one was handled.
  send(data, callbacks, metadata, buffers = []) {
    const header = { msg_id: `${++Comm.sent}` }, content = { comm_id: this.comm_id, data };
    const idle = () => callbacks?.iopub?.status?.({ content: { execution_state: "idle" } });
    this.python.request("receive", JSON.stringify({ header, content }), buffers).then(idle, idle);
    return header.msg_id;
  }

  close() {}
}

class Python {
  requests = new Map();
  comms = new Map();
  count = 0;

  // `onProgress` hears a stage's name, and its share if that is known.
  constructor(onProgress) {
    this.onProgress = onProgress;
    this.ready = this.start();
  }

  async start() {
    if (location.protocol === "file:") throw new Error("This page has to come from a web server, not from a file.");
    this.worker = new Worker(asset("worker.js"), { type: "module" });
    this.worker.onerror = (event) => this.fail(new Error(event.message || "The scripts that start it could not be downloaded."));
    this.worker.onmessage = ({ data }) => this.receive(data);
    await Promise.all([this.request("start"), this.startManager()]);
  }

  async startManager() {
    await Promise.all([loadElement("script", { src: asset("widgets.js") }), loadTheme(document.body.dataset.jpThemeLight === "false")]);
    this.manager = new (widgetModule("@jupyter-widgets/html-manager").HTMLManager)({ loader: widgetModule });
  }

  request(action, ...parts) {
    const id = ++this.count;
    this.worker.postMessage({ id, action, parts });
    return new Promise((resolve, reject) => this.requests.set(id, { resolve, reject }));
  }

  fail(error) {
    for (const { reject } of this.requests.values()) reject(error);
    this.requests.clear();
  }

  receive({ id, result, error, progress, fatal, text, buffers }) {
    if (text) return this.deliver({ ...JSON.parse(text), buffers });
    if (progress) return this.onProgress(progress.text, progress.share);
    if (fatal) {
      dispatchEvent(new CustomEvent("prviz-lost", { detail: `Python has stopped (${fatal}).` }));
      return this.fail(new Error(fatal));
    }
    const request = this.requests.get(id);
    this.requests.delete(id);
    if (error) request?.reject(new Error(error));
    else request?.resolve(result);
  }

  deliver(message) {
    const id = message.content.comm_id;
    if (message.kind === "comm_open") {
      this.comms.set(id, new Comm(this, id));
      this.manager.handle_comm_open(this.comms.get(id), message);
    } else if (message.kind === "comm_msg") {
      this.comms.get(id)?.deliver(message);
    } else {
      this.comms.get(id)?.closed?.(message);
      this.comms.delete(id);
    }
  }

  // Resolves once the widget has drawn its first scene in `node`.
  async show(modelId, node) {
    await this.manager.display_view(this.manager.create_view(await this.manager.get_model(modelId)), node);
    await plotlyLoaded();
    while (!node.querySelector(".pv-board[data-query]")) await new Promise(requestAnimationFrame);
  }
}

// What is going on, or what went wrong, in an element of the class pv-status.
class Status {
  constructor(node) {
    this.node = node;
    node.innerHTML = '<span role="status"></span><progress></progress>';
    this.show("Contacting the host");
  }

  show(stage, share) {
    const [text, bar] = this.node.children;
    const label = share === undefined ? `${stage}…` : `${stage}: ${Math.floor(100 * share)}%`;
    if (text.textContent === label) return;
    text.textContent = label;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }

  fail(what, error) {
    this.show = () => {};
    this.node.classList.add("pv-failed");
    this.node.innerHTML = '<span role="alert"><strong></strong> </span><button>Reload</button>';
    this.node.querySelector("strong").textContent = what;
    this.node.firstChild.append(error.message);
    this.node.lastChild.onclick = () => location.reload();
  }
}
