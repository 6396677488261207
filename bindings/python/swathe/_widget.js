// Draws the frames that `_show.py` sends, and asks for the next. All text goes in as text.

const SIDE = 480, BLANK = 255, GREY = [150, 150, 150];
const CATEGORIES = [
  [59, 118, 175], [217, 58, 48], [72, 160, 84], [240, 150, 40], [140, 100, 185],
  [40, 180, 195], [140, 90, 75], [225, 120, 190], [180, 180, 45], [60, 60, 60],
];
const HEAT = [[45, 20, 110], [165, 35, 135], [235, 90, 60], [250, 175, 30]];
const GROUND = [[255, 255, 255], [205, 228, 170], [120, 178, 120]];

const css = (rgb) => `rgb(${rgb})`;
const pixel = ([r, g, b]) => (255 << 24 | b << 16 | g << 8 | r) >>> 0;
const read = (Kind, view) => new Kind(view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));

function palette(stops, isGradient) {
  return Array.from({ length: 256 }, (_, code) => {
    if (code === BLANK || !isGradient) return stops[code] ?? GREY;
    const at = code / 254 * (stops.length - 1), low = Math.min(Math.floor(at), stops.length - 2);
    return stops[low].map((part, axis) => Math.round(part + (stops[low + 1][axis] - part) * (at - low)));
  });
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function resize(canvas, width, height) {
  const [wide, high] = [width, height].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  canvas.style.width = `${width}px`;
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, wide, high);
  return context;
}

function drawPixels(context, width, height, fill) {
  const image = new ImageData(width, height), sheet = new OffscreenCanvas(width, height);
  fill(new Uint32Array(image.data.buffer));
  sheet.getContext("2d").putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(sheet, 0, 0, context.canvas.width, context.canvas.height);
}

// Each cell is two pixels wide, so that the odd rows of hexagons can lie half a cell along.
function drawLayer(context, { shades, size: [columns, rows] }, hexagonal) {
  const codes = read(Uint8Array, shades), colors = palette(GROUND, true).map(pixel), width = 2 * columns + hexagonal;
  drawPixels(context, width, rows, (pixels) => codes.forEach((code, at) => {
    const y = Math.floor(at / columns), first = (rows - 1 - y) * width + 2 * (at % columns) + (hexagonal & y);
    pixels[first] = pixels[first + 1] = colors[code];
  }));
}

function drawAgents(context, frame) {
  const { width, height } = context.canvas;
  const points = read(Uint16Array, frame.points), codes = read(Uint8Array, frame.colors);
  const x = (at) => points[2 * at] / 65536 * width, y = (at) => (65535 - points[2 * at + 1]) / 65536 * height;
  const colors = frame.legend.range ? palette(HEAT, true) : palette(CATEGORIES, false);
  if (frame.edges) {
    const ends = read(Uint32Array, frame.edges);
    context.strokeStyle = `rgba(0, 0, 0, ${Math.min(0.35, 8 / Math.sqrt(ends.length))})`;
    context.beginPath();
    ends.forEach((end, at) => context[at % 2 ? "lineTo" : "moveTo"](x(end), y(end)));
    context.stroke();
  }
  const room = frame.columns ? 0.85 * width / frame.columns : 0.4 * width / Math.sqrt(codes.length);
  const side = Math.min(frame.columns ? Infinity : 10 * devicePixelRatio, room);
  if (side >= 4 && codes.length <= 10000) {
    codes.forEach((code, at) => {
      context.fillStyle = css(colors[code]);
      context.beginPath();
      context.arc(x(at), y(at), side / 2, 0, 2 * Math.PI);
      context.fill();
    });
    return;
  }
  const words = colors.map(pixel), dot = Math.max(1, Math.min(8, Math.round(side), width, height));
  drawPixels(context, width, height, (pixels) => {
    for (let at = 0; at < codes.length; at++) {
      const left = Math.max(0, Math.min(width - dot, Math.round(x(at) - dot / 2)));
      const top = Math.max(0, Math.min(height - dot, Math.round(y(at) - dot / 2)));
      for (let row = top; row < top + dot; row++) {
        for (let column = left; column < left + dot; column++) pixels[row * width + column] = words[codes[at]];
      }
    }
  });
}

function drawLegend(parent, { name, names, range }, stops) {
  if (name) add(parent, "b", { textContent: name });
  if (range) {
    add(parent, "span", { textContent: range[0] });
    add(parent, "i", { className: "gradient" }).style.background = `linear-gradient(90deg, ${stops.map(css)})`;
    add(parent, "span", { textContent: range[1] });
  }
  names?.forEach((text, at) => {
    add(parent, "i").style.background = css(CATEGORIES[at % CATEGORIES.length]);
    add(parent, "span", { textContent: text });
  });
}

function drawPlot(canvas, { lines, rows, tick, first, last }) {
  const [left, top, width, height] = [56, 8, 316, 190], context = resize(canvas, 380, 220);
  const all = lines.flatMap((line) => line.values).filter((value) => value !== null);
  const low = Math.min(0, ...all), high = Math.max(...all, low + 1e-9);
  const x = (row) => left + row / Math.max(1, last - first) * width, y = (at) => top + (high - at) / (high - low) * height;
  const stroke = (color, points) => {
    context.strokeStyle = color;
    context.beginPath();
    points.forEach((point, at) => point && context[points[at - 1] ? "lineTo" : "moveTo"](...point));
    context.stroke();
  };
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  Object.assign(context, { font: "11px system-ui, sans-serif", fillStyle: "#888", textAlign: "right", lineWidth: 1 });
  for (const value of [low, (low + high) / 2, high]) {
    stroke("#8884", [[left, y(value)], [left + width, y(value)]]);
    context.fillText(Number(value.toPrecision(3)).toLocaleString("en"), left - 5, y(value) + 4);
  }
  context.fillText(first, left + 4, top + height + 15);
  context.fillText(last, left + width, top + height + 15);
  stroke("#888", [[x(tick - first), top], [x(tick - first), top + height]]);
  context.lineWidth = 2;
  lines.forEach(({ values }, line) => {
    const points = values.map((value, at) => value === null ? null : [x(rows[at]), y(value)]);
    stroke(css(CATEGORIES[line % CATEGORIES.length]), points);
  });
}

function render({ model, el }) {
  const root = add(el, "div", { className: "swathe" }), main = add(root, "div"), side = add(root, "div", { className: "side" });
  const space = add(main, "canvas", { className: "space" }), legend = add(main, "div", { className: "legend" });
  // One question is open at a time. A later one waits, and replaces any that was waiting.
  let playing = false, open = false, waiting = null, asked = 0;
  const tick = () => model.get("frame").tick;
  const ask = (message) => {
    if (open) waiting = message.chosen || !waiting?.chosen ? message : waiting;
    else model.send(message);
    [open, asked] = [true, performance.now()];
  };
  const setPlaying = (value) => {
    playing = value;
    play.textContent = playing ? "Pause" : "Play";
    if (playing && !open) ask({ tick: tick() + 1 });
  };
  const seek = (to) => {
    setPlaying(false);
    ask({ tick: to });
  };
  const reset = () => ask({ chosen: Object.fromEntries(sliders.map(({ name, input }) => [name, Number(input.value)])) });
  const slider = (name) => {
    const row = add(side, "label", { className: "row" });
    add(row, "span", { textContent: name });
    return { name, input: add(row, "input", { type: "range", ariaLabel: name }), output: add(row, "output") };
  };

  const buttons = add(side, "div", { className: "row" });
  const button = (textContent, onclick) => add(buttons, "button", { textContent, onclick });
  const play = button("Play", () => setPlaying(!playing));
  button("Step", () => seek((waiting?.tick ?? tick()) + 1));
  button("Back", () => seek((waiting?.tick ?? tick()) - 1));
  button("Reset", reset);
  const time = slider("tick");
  time.input.oninput = () => seek(Number(time.input.value));
  const sliders = Object.entries(model.get("sliders")).map(([name, labels]) => {
    const each = slider(name);
    Object.assign(each.input, { max: labels.length - 1, value: model.get("frame").chosen[name], onchange: reset });
    (each.input.oninput = () => { each.output.textContent = labels[each.input.value]; })();
    return each;
  });
  const plot = add(side, "canvas"), key = add(side, "div", { className: "legend" });
  const error = add(side, "pre", { className: "error" });

  const draw = (isSeeking) => {
    const frame = model.get("frame"), width = SIDE / Math.max(1, frame.aspect);
    const context = resize(space, width, width * frame.aspect);
    [legend, key].forEach((each) => each.replaceChildren());
    main.hidden = !frame.points && !frame.layer;
    if (frame.layer) drawLayer(context, frame.layer, Number(frame.hexagonal));
    if (frame.points) drawAgents(context, frame);
    if (frame.points) drawLegend(legend, frame.legend, HEAT);
    if (frame.layer) drawLegend(legend, frame.layer, GROUND);
    plot.hidden = !frame.lines.length;
    drawPlot(plot, frame);
    drawLegend(key, { names: frame.lines.map(({ name, now }) => `${name} ${now}`) });
    Object.assign(time.input, { min: frame.first, max: frame.last }, isSeeking ? {} : { value: frame.tick });
    time.output.textContent = frame.tick;
    error.textContent = frame.error;
  };
  const receive = () => {
    const next = waiting;
    const advance = () => playing && !open && ask({ tick: tick() + 1 });
    [open, waiting] = [false, null];
    if (model.get("frame").error) setPlaying(false);
    if (next) ask(next);
    // A slow model works on its next tick while this one is drawn.
    else if (performance.now() - asked > 16 && !document.hidden) advance();
    else requestAnimationFrame(advance);
    draw(next);
  };
  model.on("change:frame", receive);
  draw();
  return () => {
    playing = false;
    model.off("change:frame", receive);
  };
}

export default { render };
