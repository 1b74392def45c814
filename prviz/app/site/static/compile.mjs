// Runs precompile.py in Pyodide, in a folder that holds pyodide/ and packages/.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

try {
  const { loadPyodide } = await import(pathToFileURL("pyodide/pyodide.mjs"));
  const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0" } });
  pyodide.mountNodeFS("/build", process.cwd());
  await pyodide.runPythonAsync(readFileSync(new URL("../precompile.py", import.meta.url), "utf8"));
} catch (error) {
  console.error(error.message || String(error));
  process.exitCode = 1;
}
