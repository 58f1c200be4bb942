// Sends both hands and the head in every frame, and shows the server's status below the line of sight.

const LOOK_UP = Math.sin(40 * Math.PI / 180), LOOK_UP_MS = 800;
const RECENTRE_MS = 250;  // Nothing is tracked for this long after a recentring, so that every node notices the break.
const RECONNECT_MS = 1000, MOST_QUEUED_BYTES = 8192;
const FEATURES = { requiredFeatures: ["hand-tracking"], optionalFeatures: ["local-floor"] };
const panel = document.getElementById("panel"), problem = document.getElementById("problem");

class Link {
  status = { lines: ["Press Start."] };
  openedMs = -Infinity;

  send(frame) {
    if (this.socket?.readyState === WebSocket.OPEN) {
      if (this.socket.bufferedAmount > MOST_QUEUED_BYTES) return;  // An old pose is worse than none.
      this.socket.send(JSON.stringify({ ...frame, clutch: this.clutch }));
    } else if (this.socket?.readyState !== WebSocket.CONNECTING && performance.now() - this.openedMs > RECONNECT_MS) {
      this.open();
    }
    this.clutch = undefined;
  }

  open() {
    this.openedMs = performance.now();
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/poses${location.search}`);
    this.socket.onmessage = event => { this.status = JSON.parse(event.data); };
    this.socket.onclose = event => {
      this.status = { lines: ["Not connected.", event.reason || "Each launch prints a new address."] };
    };
  }

  toggleClutch() {
    this.clutch = !this.status.engaged;
  }
}

class StatusPanel {
  constructor(gl) {
    const program = gl.createProgram();
    for (const [kind, text] of [
      [gl.VERTEX_SHADER, `attribute vec2 corner; uniform mat4 projection, eyeFromWorld, worldFromHead; varying vec2 uv;
        void main() {
          uv = corner;
          vec4 place = vec4(0.6 * corner.x - 0.3, -0.25 - 0.15 * corner.y, -1.0, 1.0);
          gl_Position = projection * eyeFromWorld * worldFromHead * place;
        }`],
      [gl.FRAGMENT_SHADER, `precision mediump float; uniform sampler2D picture; varying vec2 uv;
        void main() { gl_FragColor = texture2D(picture, uv); }`],
    ]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([0, 0, 1, 0, 0, 1, 1, 1]), gl.STATIC_DRAW);
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    Object.assign(this, { gl, program });
  }

  write(status, isLookingUp) {
    const content = JSON.stringify([status, isLookingUp]), pen = panel.getContext("2d"), gl = this.gl;
    if (content === this.content) return;
    this.content = content;
    pen.fillStyle = isLookingUp ? "#8a6d00" : status.engaged ? "#14632e" : "#333a44";
    pen.fillRect(0, 0, panel.width, panel.height);
    Object.assign(pen, { fillStyle: "white", font: "38px sans-serif" });
    status.lines.slice(0, 5).forEach((line, row) => pen.fillText(line, 24, 46 + 48 * row, panel.width - 48));
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, panel);
  }

  draw(layer, head) {
    const gl = this.gl;
    const give = (name, matrix) => gl.uniformMatrix4fv(gl.getUniformLocation(this.program, name), false, matrix);
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
    gl.clear(gl.COLOR_BUFFER_BIT);  // What stays transparent shows the room.
    for (const view of head?.views ?? []) {
      const { x, y, width, height } = layer.getViewport(view);
      gl.viewport(x, y, width, height);
      give("projection", view.projectionMatrix);
      give("eyeFromWorld", view.transform.inverse.matrix);
      give("worldFromHead", head.transform.matrix);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }
  }
}

function rounded(values) {
  return values.map(value => Math.round(value * 1e5) / 1e5);
}

function readFrame(frame, space, head) {
  const read = { left: null, right: null, head: null };
  for (const { hand, handedness } of frame.session.inputSources) {
    const joints = hand ? [...hand.values()].map(joint => frame.getJointPose(joint, space)?.transform.position) : [];
    if (handedness in read && joints.length === 25 && joints.every(Boolean)) {
      read[handedness] = rounded(joints.flatMap(({ x, y, z }) => [x, y, z]));
    }
  }
  if (head) {
    const { position: p, orientation: q } = head.transform;
    read.head = rounded([p.x, p.y, p.z, q.x, q.y, q.z, q.w]);
  }
  return read;
}

async function start(link) {
  if (!navigator.xr) throw new Error("This browser offers no WebXR. Use a headset's, by HTTPS or on localhost.");
  const hasPassthrough = await navigator.xr.isSessionSupported("immersive-ar");
  const session = await navigator.xr.requestSession(hasPassthrough ? "immersive-ar" : "immersive-vr", FEATURES);
  const gl = document.createElement("canvas").getContext("webgl", { xrCompatible: true });
  const layer = new XRWebGLLayer(session, gl), statusPanel = new StatusPanel(gl);
  session.updateRenderState({ baseLayer: layer });
  const space = await session.requestReferenceSpace(session.enabledFeatures?.includes("local-floor") ? "local-floor" : "local");
  let recentredMs = -Infinity, toggleMs = null;
  space.addEventListener("reset", () => { recentredMs = performance.now(); });
  session.addEventListener("end", () => link.socket?.close());
  problem.textContent = hasPassthrough ? "" : "This browser has no passthrough, so the room stays hidden.";

  session.requestAnimationFrame(function onFrame(_, frame) {
    session.requestAnimationFrame(onFrame);
    const nowMs = performance.now(), head = frame.getViewerPose(space);
    const isLookingUp = Boolean(head) && -head.transform.matrix[9] > LOOK_UP;
    toggleMs = isLookingUp ? toggleMs ?? nowMs + LOOK_UP_MS : null;
    if (isLookingUp && nowMs > toggleMs) {
      link.toggleClutch();
      toggleMs = Infinity;
    }
    const isBroken = nowMs - recentredMs < RECENTRE_MS || session.visibilityState !== "visible";
    link.send(isBroken ? { left: null, right: null, head: null } : readFrame(frame, space, head));
    statusPanel.write(link.status, isLookingUp && toggleMs < Infinity);
    statusPanel.draw(layer, head);
  });
}

const link = new Link();
document.getElementById("start").onclick = event => {
  event.target.blur();  // Or the space bar would press it again.
  start(link).catch(error => { problem.textContent = `Cannot start: ${error.message}`; });
};
document.onkeydown = event => {
  if (event.code === "Space" && !event.repeat) link.toggleClutch();
};
