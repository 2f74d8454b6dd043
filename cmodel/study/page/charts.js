// Building blocks. Text from the report only ever becomes text nodes, never markup.

const BLUE = "#1f5fae", ORANGE = "#e07b24", GREY = "#9aa5b3", GREEN = "#2f9272", INK = "#1b2430";
const RULE = "#e6e9ee";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== false) node.append(child);
  }
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (list, value) => list.reduce((total, item) => total + value(item), 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const known = (value) => value !== null && value !== undefined;
const count = (value) => value.toLocaleString("en-GB");
const fileName = (path) => path.replace(/\/+$/, "").split("/").pop();

function groupBy(list, keyOf) {
  const groups = new Map();
  for (const item of list) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups.values()];
}

function compact(value, unit = "") {
  if (!known(value)) return "";
  let step = 0;
  for (; value >= 999.5 && step < 5; step++) value /= 1000;
  const suffix = ["", "k", "M", "G", "T", "P"][step] + unit;
  const whole = step === 0 && Number.isInteger(value);
  return (whole ? value : value.toPrecision(3)) + (unit ? " " : "") + suffix;
}

// The same without trailing zeros, for a tick.
function brief(value) {
  return compact(value).replace(/\.0+(?!\d)|(\.\d*[1-9])0+/, "$1");
}

function percent(fraction, decimals = 1) {
  if (!known(fraction)) return "";
  const digits = Math.abs(100 * fraction).toFixed(decimals);
  return (fraction < 0 && Number(digits) > 0 ? "−" : "") + digits + "%";
}

// Converters join fused layers' names with ';' and put what tells layers apart last.
function shortName(name, width) {
  const first = name.split(";")[0] || "(unnamed)";
  return first.length > width ? "…" + first.slice(1 - width) : first;
}

const section = (title, lead, content, wide = false) =>
  html("section", { class: wide ? "wide" : "" }, html("h2", {}, title), html("p", {}, lead), content);
const tiles = (items) =>
  html("div", { class: "tiles" }, items.map(([figure, what]) => html("div", {}, html("b", {}, figure), what)));
const legend = (items) =>
  html("div", { class: "legend" }, items.map(([colour, name]) =>
    html("span", {}, html("i", { style: `background:${colour}` }), name)));
const tableRow = (tag, cells, attributes = {}) =>
  html("tr", attributes, cells.map((cell) => (cell instanceof Node ? cell : html(tag, {}, cell))));
const divider = (text, span) => html("tr", { class: "divider" }, html("td", { colspan: span }, text));

function notesSection(report) {
  const q = report.quantisation;
  const notes = [...report.notes];
  if (q) {
    const per = q.per === "block" ? `block of ${q.block}` : q.per;
    notes.unshift(`Float weights were quantised${report.points ? "" : ` to ${q.bits} bits`}, with a scale per ${per}.`);
  }
  for (const same of groupBy(report.left_out, (entry) => entry.reason)) {
    const others = same.length > 1 ? ` and ${same.length - 1} more` : "";
    notes.push(`Left out ${shortName(same[0].name, 60)}${others}: ${same[0].reason}.`);
  }
  return section("How to read this", "", html("ul", {}, notes.map((note) => html("li", {}, note))), true);
}

// An axis has ticks at round numbers that span `values`, and maps a value to 0..1.
function linearAxis(values, title, format) {
  const least = smallest(values), most = largest(values);
  const rough = (most - least || Math.abs(most) || 1) / 6, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(least / step + 1e-9), last = Math.max(Math.ceil(most / step - 1e-9), first + 1);
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { title, format, ticks, at: (value) => (value / step - first) / (last - first) };
}

function logAxis(values, title) {
  const first = Math.floor(Math.log10(smallest(values)));
  const last = Math.max(Math.ceil(Math.log10(largest(values))), first + 1);
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => 10 ** (first + i));
  return { title, format: brief, ticks, at: (value) => (Math.log10(value) - first) / (last - first) };
}

// Gives the SVG element, and functions that draw in it at the axes' values.
function chart(across, up, width = 550) {
  const height = 310, left = 62, right = width - 22, top = 14, bottom = height - 44;
  const x = (value) => left + across.at(value) * (right - left);
  const y = (value) => bottom - up.at(value) * (bottom - top);
  const node = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${up.title} against ${across.title}` });
  const text = (px, py, content, attributes = {}) =>
    node.append(svg("text", { x: px, y: py, "text-anchor": "middle", ...attributes }, content));
  for (const tick of up.ticks) {
    node.append(svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), stroke: RULE }));
    text(left - 8, y(tick) + 4, up.format(tick), { "text-anchor": "end" });
  }
  for (const tick of across.ticks) text(x(tick), bottom + 18, across.format(tick));
  text((left + right) / 2, height - 6, across.title);
  text(0, 0, up.title, { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` });
  const line = (points, colour, attributes = {}) => node.append(svg("polyline", {
    points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" "),
    fill: "none", stroke: colour, "stroke-width": 2, ...attributes }));
  const dot = (a, b, colour, hint, attributes = {}) => node.append(
    svg("circle", { cx: x(a), cy: y(b), r: 4, fill: colour, ...attributes }, svg("title", {}, hint)));
  return { node, x, y, text, line, dot, right };
}

// `rows` has a digit for each weight: the bits in its code.
function maskFigure(rows, subset, caption) {
  const cell = 8, canvas = html("canvas", { width: 64 * cell, height: 32 * cell, role: "img" });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#eceff3";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  rows.forEach((digits, row) => [...digits].forEach((digit, column) => {
    pen.fillStyle = digit === "0" ? "#fff" : `hsl(213 68% ${82 - 6.5 * digit}%)`;
    pen.fillRect(column * cell, row * cell, cell, cell);
  }));
  pen.fillStyle = ORANGE;
  for (let column = subset; column < rows[0].length; column += subset) {
    pen.fillRect(column * cell - 1, 0, 2, rows.length * cell);
  }
  return html("figure", {}, canvas, html("figcaption", {}, caption));
}
const MASK_KEY = "White is zero, darker takes more bits, and orange lines part the subsets.";
