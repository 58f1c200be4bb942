// Sends both hands and the head in every frame, and shows the server's status below the line of sight.

const LOOK_UP = Math.sin(40 * Math.PI / 180);
const LOOK_UP_MS = 800;
const RECENTRE_MS = 250;  // Nothing is tracked for this long after a recentring, so that every node notices the break.
const DROPPED_MS = 1000;  // The server reports ten times a second, and releases the clutch after this long without us.
const RECONNECT_MS = 1000;
const CONNECT_MS = 5000;
const MOST_QUEUED_BYTES = 8192;
const CLOCK_READINGS = 20;
const FEATURES = { requiredFeatures: ["hand-tracking"], optionalFeatures: ["local-floor"] };
const NOT_STARTED = { lines: ["Press Start."] };
const TOO_SLOW = alarm("The network is too slow. The clutch is released.", "Use a cable or a better network.");
const panel = document.getElementById("panel");
const problem = document.getElementById("problem");
const trust = document.getElementById("trust");

function alarm(cause, remedy) {
  return { isAlarm: true, lines: [cause, remedy] };
}

class Link {
  status = NOT_STARTED;
  socket = null;
  openedMs = -Infinity;
  heardMs = -Infinity;
  clockOffsetsS = [];  // The server's clock less ours. Each report's journey makes its reading too small.

  send(frame) {
    this.watch();
    if (this.clockOffsetsS.length === 0) {
      this.clutch = undefined;  // A wish from before a drop must not engage after it.
    } else if (this.socket.bufferedAmount <= MOST_QUEUED_BYTES) {  // An old pose is worse than none.
      const time_s = performance.now() / 1000 + Math.max(...this.clockOffsetsS);
      this.socket.send(JSON.stringify({ ...frame, time_s, clutch: this.clutch }));
      this.clutch = undefined;
    }
  }

  // A browser takes minutes to notice that a network has gone, so silence itself ends the connection.
  watch() {
    const nowMs = performance.now();
    const isSilent = this.clockOffsetsS.length ? nowMs - this.heardMs > DROPPED_MS : nowMs - this.openedMs > CONNECT_MS;
    if (this.socket && isSilent) this.drop("Check the network. Trying again.");
    if (!this.socket && nowMs - this.openedMs > RECONNECT_MS) this.open();
  }

  open() {
    this.openedMs = performance.now();
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/poses${location.search}`);
    this.socket.onmessage = event => this.hear(JSON.parse(event.data));
    this.socket.onclose = event => {
      if (this.heardMs === -Infinity && !event.reason && !trust.hidden) {
        trust.open = true;
        this.drop("In Safari, leave this view and install the certificate.");
      } else {
        this.drop(event.reason || "Trying again. Each launch prints a new address.");
      }
    };
  }

  hear(report) {
    this.heardMs = performance.now();
    this.clockOffsetsS = [report.time_s - this.heardMs / 1000, ...this.clockOffsetsS].slice(0, CLOCK_READINGS);
    this.status = report.is_dropped ? TOO_SLOW : report.status;
  }

  drop(remedy) {
    this.close(alarm("Not connected. The robot does not follow you.", remedy));
  }

  close(status) {
    if (this.socket) {
      this.socket.onmessage = null;
      this.socket.onclose = null;
      this.socket.close();
    }
    this.socket = null;
    this.clockOffsetsS = [];
    this.status = status;
  }

  toggleClutch() {
    this.clutch = !this.status.engaged;
  }
}

function colourOf(status, isLookingUp) {
  if (status.isAlarm) return "#a31515";
  if (isLookingUp) return "#8a6d00";
  return status.engaged ? "#14632e" : "#333a44";
}

function paint(status, isLookingUp) {
  const pen = panel.getContext("2d");
  pen.fillStyle = colourOf(status, isLookingUp);
  pen.fillRect(0, 0, panel.width, panel.height);
  pen.fillStyle = "white";
  pen.font = "38px sans-serif";
  status.lines.slice(0, 5).forEach((line, row) => pen.fillText(line, 24, 46 + 48 * row, panel.width - 48));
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
    const content = JSON.stringify([status, isLookingUp]);
    if (content === this.content) return;
    this.content = content;
    paint(status, isLookingUp);
    const gl = this.gl;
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

// Safari on a Vision Pro may say that it has passthrough, and then refuse the session.
async function requestSession() {
  if (hasPassthrough) {
    try {
      return await navigator.xr.requestSession("immersive-ar", FEATURES);
    } catch (error) {
      if (error.name !== "NotSupportedError") throw error;
      hasPassthrough = false;
    }
  }
  return navigator.xr.requestSession("immersive-vr", FEATURES);
}

async function start(link) {
  if (!navigator.xr) throw new Error("This browser offers no WebXR. Use a headset's, by HTTPS or on localhost.");
  const session = await requestSession();
  const gl = document.createElement("canvas").getContext("webgl", { xrCompatible: true });
  const layer = new XRWebGLLayer(session, gl), statusPanel = new StatusPanel(gl);
  session.updateRenderState({ baseLayer: layer });
  const space = await session.requestReferenceSpace(session.enabledFeatures?.includes("local-floor") ? "local-floor" : "local");
  let recentredMs = -Infinity, toggleMs = null;
  space.addEventListener("reset", () => { recentredMs = performance.now(); });
  session.addEventListener("end", () => {
    link.close(NOT_STARTED);
    paint(link.status, false);
  });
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
// This is asked now, because a session must be requested straight from the click.
let hasPassthrough = await navigator.xr?.isSessionSupported("immersive-ar").catch(() => false);
document.getElementById("start").onclick = event => {
  event.target.blur();  // Or the space bar would press it again.
  start(link).catch(error => { problem.textContent = `Cannot start: ${error.message}`; });
};
document.onkeydown = event => {
  if (event.code === "Space" && !event.repeat) link.toggleClutch();
};
