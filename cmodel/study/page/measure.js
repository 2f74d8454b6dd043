// The page of weft measure.

const KINDS = {
  weft: [BLUE, "weft's formats"],
  hardware: [GREY, "other hardware formats"],
  general: [GREEN, "general codecs"],
  user: [ORANGE, "your own"],
  bound: ["#d5dae1", "not a format: the least for coding each weight alone"],
};

function headline(report, featured, raw) {
  const items = [
    [percent(featured.saving), `of stored bytes saved by ${featured.scheme}`],
    [featured.bits_per_weight.toFixed(2), `bits a weight; raw is ${raw.bits_per_weight.toFixed(2)}`],
  ];
  if (known(featured.cycles)) {
    items.push([percent(featured.fetched_saving), "less weight traffic"],
      [percent(1 - featured.traffic_bytes / raw.traffic_bytes), "less traffic with activations"],
      [(raw.cycles / featured.cycles).toFixed(2) + "×", "as fast as with raw weights"]);
  } else {
    items.push([compact(featured.bytes, "B"), `stored, against ${compact(raw.bytes, "B")} raw`],
      [percent(sum(report.layers, (layer) => layer.zeros) / report.weights), "of the weights are zero"]);
  }
  return tiles(items);
}

function rankingSection(report, raw) {
  const traffic = [
    ["Weights fetched", "fetched_bytes", (bytes) => compact(bytes, "B")],
    ["Saved", "fetched_saving", percent],
    ["All traffic", "traffic_bytes", (bytes) => compact(bytes, "B")],
    ["Cycles", "cycles", compact],
    ["ms", "milliseconds", compact],
    ["µJ", "microjoules", compact],
  ].filter(([, key]) => known(raw[key]));
  const full = Math.min(largest(report.ranking.map((rank) => rank.bytes)), 1.5 * raw.bytes);
  const rows = report.ranking.map((rank, i) => {
    const bar = html("td", { class: "bar" }, html("div", { class: "track" },
      rank.tensors_held > 0 && html("i", { class: rank.bytes > full ? "cut" : "", style: `width:${100 * Math.min(rank.bytes / full, 1)}%;background:${KINDS[rank.kind][0]}` }),
      html("u", { style: `left:${100 * raw.bytes / full}%` })));
    const partly = rank.tensors_held > 0 && rank.tensors_held < report.layers.length;
    const name = rank.scheme + (partly ? ` (${rank.tensors_held} of ${report.layers.length} tensors)` : "");
    const cells = rank.tensors_held === 0 ? ["holds none"] :
      [count(rank.bytes), rank.bits_per_weight.toFixed(2), percent(rank.saving),
        ...traffic.map(([, key, format]) => format(rank[key]))];
    const firstWithout = i > 0 && !known(rank.cycles) && known(report.ranking[i - 1].cycles);
    return [firstWithout && divider("By size alone, since this hardware has no decoder for them", 5 + traffic.length),
      tableRow("td", [name, bar, ...cells], { class: rank.scheme === report.featured ? "strong" : "" })];
  });
  const heading = tableRow("th", ["Scheme", "", "Stored bytes", "Bits a weight", "Saved", ...traffic.map(([title]) => title)]);
  const kinds = Object.keys(KINDS).filter((kind) => report.ranking.some((rank) => rank.kind === kind));
  const order = traffic.length ? "For one input: by bytes fetched while within 1% of the fastest, then by cycles." : "By stored bytes.";
  const basis = traffic.length ? `Stored bytes are computed, traffic is ${report.basis.traffic}, and time and energy are estimated.` : "Stored bytes are computed.";
  return section("Schemes ranked", `${order} Bars show stored bytes, and the dashed line is raw.`,
    [legend(kinds.map((kind) => KINDS[kind])), html("table", {}, heading, rows), html("p", { class: "basis" }, basis)], true);
}

function bodySizeSection(report) {
  const counts = report.layers[0].body_sizes.map((_, size) => sum(report.layers, (layer) => layer.body_sizes[size]));
  const shares = counts.map((subsets) => subsets / sum(counts, (all) => all));
  const plot = chart(
    { title: "Bits in the subset's largest code", format: String, ticks: [...shares.keys()], at: (size) => (size + 0.5) / shares.length },
    linearAxis([0, 1.08 * largest(shares)].map((share) => Math.min(share, 1)), "Share of subsets", (share) => percent(share, 0)));
  shares.forEach((share, size) => {
    plot.node.append(svg("rect", { x: plot.x(size) - 20, width: 40, y: plot.y(share), height: plot.y(0) - plot.y(share), rx: 2, fill: size ? BLUE : ORANGE }));
    if (share >= 0.0005) plot.text(plot.x(size), plot.y(share) - 4, percent(share));
  });
  return section("Body sizes", `Of the subsets of ${report.subset} weights. One of size 0 is empty, and has no body.`, plot.node);
}

function rooflineSection(report) {
  const { macs, bytes_per_cycle: bandwidth } = report.hardware;
  const place = (traffic) => [traffic.macs / traffic.traffic_bytes, traffic.macs / traffic.cycles];
  const layers = report.layers.filter((layer) => layer.traffic.raw).map((layer) =>
    ({ layer, before: place(layer.traffic.raw), after: place(layer.traffic[report.featured]) }));
  const points = layers.flatMap(({ before, after }) => [before, after]);
  const across = logAxis([...points.map(([a]) => a), 2 * macs / bandwidth, macs / bandwidth / 2], "MACs per byte of traffic");
  const up = logAxis([...points.map(([, b]) => b), 1.3 * macs, macs / 2], "MACs per cycle, skipped ones included");
  const plot = chart(across, up), start = Math.max(across.ticks[0], up.ticks[0] / bandwidth);
  plot.line([[start, start * bandwidth], [macs / bandwidth, macs], [across.ticks.at(-1), macs]], INK, { "stroke-width": 1.5 });
  for (const { layer, before, after } of layers) {
    plot.line([before, after], GREY, { "stroke-width": 1 });
    plot.dot(...before, "#fff", `${layer.name}: raw`, { stroke: GREY, r: 3 });
  }
  const colours = { compute: BLUE, memory: ORANGE, decode: GREEN };
  const boundOf = (layer) => layer.traffic[report.featured].bound;
  for (const { layer, after } of layers) plot.dot(...after, colours[boundOf(layer)], layer.name, { "fill-opacity": 0.85 });
  const key = groupBy(layers, ({ layer }) => boundOf(layer)).map((same) =>
    [colours[boundOf(same[0].layer)], `${same.length} bound by ${boundOf(same[0].layer)}`]);
  return section("Roofline", `A dot for each layer: hollow raw, filled ${report.featured}. The roof is ${brief(bandwidth)} B and ${count(macs)} MACs a cycle.`,
    [plot.node, legend(key)]);
}

function depthSection(report, wide) {
  const layers = report.layers.filter((layer) => layer.role !== "embedding");
  const series = [[report.featured, BLUE], ["header-body", ORANGE], ["entropy", GREEN], ["raw", GREY]].filter(
    ([name], i) => name in report.schemes && (i === 0 || report.schemes[name] !== report.schemes[report.featured]));
  const bits = (name) => layers.map((layer) => layer.bits_per_weight[name]);
  const across = linearAxis([0, layers.length], "Layer", String);
  across.ticks = across.ticks.filter(Number.isInteger);
  const plot = chart(across, linearAxis([0, ...series.flatMap(([name]) => bits(name))], "Bits a weight", brief), wide ? 1160 : 550);
  for (const [name, colour] of [...series].reverse()) {
    plot.line(bits(name).map((value, i) => [i + 1, value]), colour);
    bits(name).forEach((value, i) => plot.dot(i + 1, value, colour, `${layers[i].name}: ${value.toFixed(2)}`, { r: 2.5 }));
  }
  return section("Bits a weight, by layer", "With descriptors and scales, which weigh most on small filters.",
    [plot.node, legend(series.map(([name, colour]) => [colour, name]))], wide);
}

function heatCell(saving, held) {
  if (!held) return html("td", { class: "cell", title: "cannot hold it" }, "–");
  const strength = Math.min(Math.abs(saving), 1) ** 0.6 * (saving > 0 ? 0.9 : 0.5);
  const colour = `rgb(${saving > 0 ? "31 95 174" : "224 123 36"} / ${strength})`;
  return html("td", { class: "cell", style: `background:${colour}${strength > 0.62 ? ";color:#fff" : ""}` }, percent(saving, 0));
}

function layerSection(report, featured) {
  const schemes = report.ranking.filter((rank) => rank.tensors_held > 0).map((rank) => rank.scheme).filter(
    (name) => name !== "raw" && (name === report.featured || !/^header-body-m/.test(name)));
  const costs = (traffic) => !known(featured.cycles) ? [] :
    [compact(traffic?.fetched_bytes, "B"), compact(traffic?.activation_bytes, "B"), compact(traffic?.cycles), traffic?.bound ?? ""];
  const row = (number, name, part, traffic, attributes) => tableRow("td", [
    html("td", { title: name }, html("small", {}, number), shortName(name, 30)), compact(part.weights),
    ...schemes.map((scheme) => heatCell(1 - part.schemes[scheme] / part.schemes.raw, !part.not_held?.includes(scheme))),
    ...costs(traffic)], attributes);
  const rows = (embeddings) => report.layers.filter((layer) => (layer.role === "embedding") === embeddings).map(
    (layer, i) => row(embeddings ? "" : i + 1, layer.name, layer, layer.traffic[report.featured]));
  const titles = ["Layer", "Weights", ...schemes, ...(known(featured.cycles) ? ["Weights fetched", "Other traffic", "Cycles", "Bound by"] : [])];
  const lead = "Of stored bytes, against raw." + (known(featured.cycles) ? ` Traffic and cycles are under ${report.featured}.` : "");
  return section("Savings by layer and scheme", lead, html("table", { class: "heat" },
    tableRow("th", titles), rows(false),
    report.embeddings.weights > 0 && divider("Embeddings, of which an input reads only some rows", titles.length), rows(true),
    row("", "Total", report, featured, { class: "strong" })), true);
}

function maskSection(report) {
  const area = (layer) => layer.picture.length * layer.picture[0].length;
  const fullest = [...report.layers].sort((a, b) => area(b) - area(a));
  const candidates = report.layers.filter((layer) => area(layer) >= area(fullest[Math.min(3, fullest.length - 1)]));
  const shown = Math.min(candidates.length, candidates.length >= 8 ? 8 : 4);
  const figures = Array.from({ length: shown }, (_, i) => candidates[Math.floor(i * candidates.length / shown)]).map((layer) =>
    maskFigure(layer.picture, report.subset, `${shortName(layer.name, 26)}: ${percent(layer.zeros / layer.weights, 0)} zeros`));
  return section("Masks", `The first 32 rows and 64 positions of ${shown} of the tensors. ${MASK_KEY}`, html("div", { class: "masks" }, figures), true);
}

function measurePage(report) {
  const rankOf = (name) => report.ranking.find((rank) => rank.scheme === name);
  const featured = rankOf(report.featured), raw = rankOf("raw"), timed = known(featured.cycles);
  const deep = report.layers.filter((layer) => layer.role !== "embedding").length > 1;
  const facts = [`${count(report.weights)} weights in ${report.layers.length} tensor${report.layers.length > 1 ? "s" : ""}`,
    report.quantisation && `quantised to ${report.quantisation.bits} bits`,
    report.sparsity > 0 && `${percent(report.sparsity, 0)} of the ${report.group.join("×")} groups pruned`,
    timed && `on ${report.hardware.name} with ${report.hardware.memory} memory`];
  return [
    html("header", {}, html("h1", {}, fileName(report.model)), html("p", {}, facts.filter(Boolean).join(" · "))),
    headline(report, featured, raw), rankingSection(report, raw), bodySizeSection(report),
    timed ? rooflineSection(report) : deep && depthSection(report, false), maskSection(report),
    timed && deep && depthSection(report, true),
    layerSection(report, featured), notesSection(report),
  ].filter(Boolean);
}
