// Fetching Python, the libraries and the game, as match.json lists them.

export const GAME_FOLDER = "/game";
// About what Pyodide and its packages weigh, in bytes. It does not report its own progress.
const PYTHON_BYTES = 6e6;
const PACKAGE_BYTES = 5e6;

// A failure that needs no more than its message.
export class Problem extends Error {}

export async function fetchFromHost(url) {
  const response = await fetch(url).catch(() => null);
  if (response?.ok) return response;
  throw new Problem("The host does not answer. The match may have ended, or been restarted.");
}

// Returns Pyodide, with all in place. `report` gets the share that is done, and what is next.
export async function load(match, report) {
  const archives = [...match.libraries, match.game];
  const total = archives.reduce((sum, each) => sum + each.size, PYTHON_BYTES + PACKAGE_BYTES);
  let done = 0;
  const advance = (bytes) => report((0.8 * (done += bytes)) / total, "Downloading...");
  advance(0);
  const [python, ...bytes] = await Promise.all([
    loadPython(match.pyodide, advance),
    ...archives.map((each) => download(each.url, advance)),
  ]);
  await report(0.85, "Unpacking...");
  const libraries = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(bytes.pop(), "zip", { extractDir: GAME_FOLDER });
  for (const each of bytes) python.unpackArchive(each, "zip", { extractDir: libraries });
  await addSamples(python.FS, libraries, match.samples);
  await report(0.9, "Starting the game...");
  return python;
}

async function download(url, advance) {
  const reader = (await fetchFromHost(url)).body.getReader();
  const chunks = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    chunks.push(next.value);
    advance(next.value.length);
  }
  return new Blob(chunks).arrayBuffer();
}

async function loadPython({ url, version, packages }, advance) {
  const indexURL = new URL(url, location.href);
  const failure = new Problem(
    `Python (Pyodide ${version}) could not be loaded from ${indexURL.host}. Where there is no ` +
      "internet, or that site is blocked, the host can serve a copy with --web-pyodide.",
  );
  const loader = await import(new URL("pyodide.mjs", indexURL)).catch(() => null);
  if (loader?.version !== version) throw failure;
  const python = await loader.loadPyodide({ indexURL: indexURL.href }).catch(() => null);
  if (!python) throw failure;
  advance(PYTHON_BYTES);
  await python.loadPackage(packages);
  const loaded = Object.keys(python.loadedPackages).map((name) => name.toLowerCase());
  if (!packages.every((name) => loaded.includes(name))) throw failure;
  advance(PACKAGE_BYTES);
  return python;
}

// Arcade's sample art is 26 MB. Each file is there from the start, but empty until it is opened.
async function addSamples(FS, libraries, { url, names, likely }) {
  const fetched = new Map();
  const fetchAhead = async (name) => {
    const response = await fetchFromHost(url + encodeURI(name));
    fetched.set(name, new Uint8Array(await response.arrayBuffer()));
  };
  await Promise.all(likely.map(fetchAhead));
  for (const name of names) {
    const path = `${libraries}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, fetched.get(name) ?? "");
    if (fetched.has(name)) continue;
    const { node } = FS.lookupPath(path);
    const usual = node.stream_ops;
    const open = () => {
      const contents = fetchAtOnce(url + encodeURI(name));
      if (contents === null) throw new FS.ErrnoError(EIO);
      Object.assign(node, { contents, usedBytes: contents.length, stream_ops: usual });
    };
    node.stream_ops = { ...usual, open };
  }
}

// Emscripten's number for a failed read.
const EIO = 29;

// Python's `open` cannot wait for a promise. A request that blocks gives only text.
function fetchAtOnce(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.overrideMimeType("text/plain; charset=x-user-defined");
  try {
    request.send();
  } catch {
    return null;
  }
  if (request.status !== 200) return null;
  const text = request.responseText;
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
