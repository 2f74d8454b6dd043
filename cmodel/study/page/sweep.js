// The page of weft sweep.

const PATTERNS = { aligned: BLUE, unaligned: ORANGE, unstructured: GREEN, dense: INK };
// Each has a title, and formats for a value and for a tick.
const decibels = [(value) => (known(value) ? `${value.toFixed(1)} dB` : "exact"), (value) => `${Number(value.toFixed(1))} dB`];
const QUALITIES = {
  top1: ["Top-1 accuracy", percent, (value) => percent(value, 0)],
  output_snr_db: ["Output SNR", ...decibels],
  weight_snr_db: ["Weight SNR", ...decibels],
};
const MOST_PANELS = 8, MOST_ROWS = 100, MOST_DOTS = 2000;

const platformOf = (point) => (point.hardware ? `${point.hardware} with ${point.memory} memory` : "stored size alone");
const patternOf = (point) => (point.sparsity === 0 ? "dense" : point.alignment === "unstructured" ? "unstructured" :
  `${point.group} ${point.alignment}${point.offset ? `, offset ${point.offset}` : ""}`);
const patternKey = (names) => legend(Object.keys(PATTERNS).filter((name) => names.includes(name)).map((name) => [PATTERNS[name], name]));

// `cases` differ only in sparsity. Each line starts from the dense point, if the sweep has one.
function alignmentSection(report, cases, title, key, axis, format) {
  const { aligned, group, subset, bits } = cases[0];
  const dense = report.points.find((point) => point.sparsity === 0 &&
    ["scheme", "bits", "subset", "hardware", "memory"].every((same) => point[same] === aligned[same]));
  const names = Object.keys(PATTERNS).filter((name) => cases.some((one) => known(one[name]?.[key])));
  const series = (name) => [dense, ...cases.map((one) => one[name])].filter((point) => known(point?.[key]))
    .map((point) => [point.sparsity, point[key]]).sort(([a], [b]) => a - b);
  const across = linearAxis([0, ...cases.map((one) => one.sparsity)], "Sparsity", (value) => percent(value, 0));
  const plot = chart(across, linearAxis([0, ...names.flatMap((name) => series(name).map(([, value]) => value))], axis, format));
  for (const name of [...names].reverse()) {
    plot.line(series(name), PATTERNS[name], { "stroke-width": 2.5 });
    for (const [a, b] of series(name)) plot.dot(a, b, PATTERNS[name], `${name}: ${format(b)}`);
  }
  const where = key === "cycles" ? `, on ${platformOf(aligned)}` : "";
  return section(title, `Groups of ${group}, subsets of ${subset}, ${bits} bits${where}.`, [plot.node, patternKey(names)]);
}

function alignmentSections(report) {
  const families = groupBy(report.alignment, (one) => [one.scheme, one.group, one.subset, one.bits].join());
  const timed = families.find((cases) => known(cases[0].aligned.cycles));
  const [quality, , tick] = QUALITIES[report.quality];
  return [
    ...groupBy(families, (cases) => cases[0].scheme).slice(0, MOST_PANELS).map(([cases]) => alignmentSection(
      report, cases, `Bytes saved by ${cases[0].scheme}`, "saving", "Stored bytes saved", (value) => percent(value, 0))),
    timed && alignmentSection(report, timed, `Cycles under ${timed[0].scheme}`, "cycles", "Cycles an input", brief),
    families.length > 0 && alignmentSection(report, families[0], "What pruning costs", report.quality, quality, tick),
  ].filter(Boolean);
}

function paretoSection(report, points, wide) {
  const [axis, format, tick] = QUALITIES[report.quality], timed = known(points[0].cycles);
  const cost = (point) => (timed ? point.fetched_bytes : point.bytes);
  const finite = points.map((point) => point[report.quality]).filter(known);
  const up = linearAxis([0, ...finite], axis, tick);
  // Where nothing changed the SNR is infinite, and has a line of its own.
  const top = 2 * up.ticks.at(-1) - up.ticks.at(-2), exact = finite.length < points.length;
  const shown = !exact ? up : { ...up, ticks: [...up.ticks, top], at: (value) => up.at(value) / up.at(top),
    format: (value) => (value === top ? "exact" : up.format(value)) };
  const quality = (point) => point[report.quality] ?? top;
  const plot = chart(linearAxis([0, ...points.map(cost)], timed ? "Weight bytes fetched" : "Stored bytes", brief), shown, wide ? 1160 : 550);
  const stairs = [];
  for (const point of points.filter((one) => one.pareto).sort((a, b) => cost(a) - cost(b))) {
    const last = stairs.at(-1);
    if (last && quality(point) > last[1]) stairs.push([cost(point), last[1]]);
    if (!last || quality(point) > last[1]) stairs.push([cost(point), quality(point)]);
  }
  plot.line(stairs, GREY, { "stroke-width": 1.5 });
  const stride = Math.ceil(points.length / MOST_DOTS);
  for (const point of [...points.filter((one, i) => !one.pareto && i % stride === 0), ...points.filter((one) => one.pareto)]) {
    const hint = `${point.scheme}, ${point.bits} bits, ${percent(point.sparsity, 0)} ${patternOf(point)}: ` +
      format(point[report.quality]) + (timed ? `, ${compact(point.cycles)} cycles` : "");
    plot.dot(cost(point), quality(point), PATTERNS[point.alignment], hint,
      point.pareto ? { r: 5.5, stroke: "#fff" } : { r: 3, "fill-opacity": 0.35 });
  }
  const lead = "Large dots are on the front." + (timed ? " Those below the line are there for their cycles." : "");
  return section(`Pareto front: ${platformOf(points[0])}`, lead, [plot.node, patternKey(points.map((point) => point.alignment))], wide);
}

function sweepMaskSection(report) {
  const figures = report.masks.map((mask) => maskFigure(mask.picture, report.points[0].subset,
    `${patternOf(mask)}: ${percent(mask.empty_subsets, 0)} of the model's subsets empty`));
  return section(`Masks at ${percent(report.masks.at(-1).sparsity, 0)} sparsity`,
    `The top left of ${shortName(report.masks[0].name, 40)}. ${MASK_KEY}`, html("div", { class: "masks" }, figures), true);
}

function frontSection(report) {
  const [title, format] = QUALITIES[report.quality];
  const front = report.points.filter((point) => point.pareto);
  const groups = groupBy(front, platformOf), timed = front.some((point) => known(point.cycles));
  const titles = ["Scheme", "Bits", "Sparsity", "Pattern", "Subset", "Stored bytes", "Saved", ...(timed ? ["Weights fetched", "Cycles", "µJ"] : []), title];
  const rows = groups.map((points) => [divider(platformOf(points[0]), titles.length),
    points.sort((a, b) => b.bytes - a.bytes).filter((_, i) => i % Math.ceil(points.length / MOST_ROWS) === 0).map((point) => tableRow("td", [
      point.scheme, point.bits, percent(point.sparsity, 0), patternOf(point), point.subset, count(point.bytes), percent(point.saving),
      ...(timed ? [compact(point.fetched_bytes, "B"), compact(point.cycles), compact(point.microjoules)] : []),
      format(point[report.quality])]))]);
  const thinned = groups.some((points) => points.length > MOST_ROWS) ? " Long lists are thinned here; the CSV has every point." : "";
  return section("Points on the front", `${front.length} of ${report.points.length}.${thinned}`, html("table", {}, tableRow("th", titles), rows), true);
}

function sweepHeadline(report) {
  const [title, format] = QUALITIES[report.quality];
  const first = report.alignment.filter((one) => one.scheme === report.alignment[0].scheme);
  const half = first.reduce((a, b) => (Math.abs(b.sparsity - 0.5) < Math.abs(a.sparsity - 0.5) ? b : a));
  return tiles(["aligned", "unaligned", "unstructured"].filter((name) => half[name]).map((name) =>
    [`${percent(half[name].saving)} saved`,
      `${name}, by ${half.scheme} at ${percent(half.sparsity, 0)} sparsity. ${title} ${format(half[name][report.quality])}.`]));
}

function sweepPage(report) {
  const facts = [`${count(report.weights)} weights`, `${count(report.points.length)} points`,
    known(report.top1) && `top-1 ${percent(report.top1)} before any change`];
  const lines = alignmentSections(report), platforms = groupBy(report.points, platformOf).slice(0, MOST_PANELS);
  const fillsRow = (i) => i === platforms.length - 1 && (lines.length + i) % 2 === 0;
  return [
    html("header", {}, html("h1", {}, fileName(report.model)), html("p", {}, facts.filter(Boolean).join(" · "))),
    report.alignment.length > 0 && sweepHeadline(report), ...lines,
    ...platforms.map((points, i) => paretoSection(report, points, fillsRow(i))),
    report.masks.length > 0 && sweepMaskSection(report), frontSection(report), notesSection(report),
  ].filter(Boolean);
}
