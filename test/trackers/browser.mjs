// Runs the page's script in a stand-in for a headset's browser, in simulated time: node browser.mjs PAGE.js STEPS
// STEPS is the body of an async function, whose result is printed as JSON.

import { readFileSync } from "node:fs";

const AsyncFunction = (async () => {}).constructor;
const anything = new Proxy(function () {}, {
  get: (_, key) => key === "then" ? undefined : anything,
  apply: () => anything,
  construct: () => anything,
});
const browser = { nowMs: 0, sockets: [], modes: [], panel: {}, onFrame: null };

const pen = {
  fillRect() { browser.panel = { colour: this.fillStyle, lines: [] }; },
  fillText(line) { browser.panel.lines.push(line); },
};
const elements = { panel: { getContext: () => pen }, problem: {}, start: {}, trust: { hidden: false, open: false } };

const session = {
  visibilityState: "visible",
  inputSources: [],
  updateRenderState() {},
  addEventListener() {},
  requestReferenceSpace: async () => anything,
  requestAnimationFrame(callback) { browser.onFrame = callback; },
};

// Like a real one, it stays open and takes packets when the network has gone.
class Socket {
  bufferedAmount = 0;
  sent = [];
  constructor() { browser.sockets.push(this); }
  send(text) { this.sent.push(JSON.parse(text)); }
  close() {}
}

// Like Safari on a Vision Pro, it offers passthrough and then refuses it.
const xr = {
  isSessionSupported: async () => true,
  async requestSession(mode) {
    browser.modes.push(mode);
    if (mode === "immersive-ar") throw new DOMException("No passthrough.", "NotSupportedError");
    return session;
  },
};

const globals = {
  document: { getElementById: name => elements[name], createElement: () => anything },
  location: { origin: "https://localhost", search: "" },
  navigator: { xr },
  performance: { now: () => browser.nowMs },
  WebSocket: Socket,
  XRWebGLLayer: anything,
};

// Draws frames for a time. Before each, the server makes the report that `report` returns, if any.
function run(durationMs, report = () => null) {
  for (let passedMs = 0; passedMs < durationMs; passedMs += 10) {
    browser.nowMs += 10;
    const content = report();
    if (content) browser.sockets.at(-1)?.onmessage?.({ data: JSON.stringify(content) });
    browser.onFrame(browser.nowMs, { session, getViewerPose: () => null });
  }
}

await new AsyncFunction(...Object.keys(globals), readFileSync(process.argv[2], "utf8"))(...Object.values(globals));
elements.start.onclick({ target: anything });
await new Promise(setImmediate);
const steps = new AsyncFunction("browser", "elements", "document", "run", process.argv[3]);
console.log(JSON.stringify(await steps(browser, elements, globals.document, run)));
