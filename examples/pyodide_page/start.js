import { loadPyodide } from "./pyodide/pyodide.mjs";

const [pyodide, packages, app] = await Promise.all([
  loadPyodide(),
  fetch("packages.tar").then((response) => response.arrayBuffer()),
  fetch("app.py").then((response) => response.text()),
]);
pyodide.unpackArchive(packages, "tar", { extractDir: pyodide.runPython("import site; site.getsitepackages()[0]") });
globalThis.pyodide = pyodide;
await pyodide.runPythonAsync(app);
