// The summary, the findings, and the page as a whole.

const launchNote = (launch) => (launch.fault ? "faulted" : launch.bottleneck ? timeText(launch.end_ns - launch.start_ns) : "not timed");

function findingRow({ rule, evidence, advice, cost, what_if: whatIf, sites }, code) {
  const place = ({ ptx_line: line, source }) => (source ? lineText(source) : `PTX line ${line}`);
  const link = (site) => html("button", { onclick: () => code?.reveal(site.ptx_line) }, place(site));
  const gain = whatIf
    ? [html("b", { class: whatIf.speedup >= 1.05 ? "good" : "soft" }, `${whatIf.speedup.toFixed(2)}×`), "simulated gain"]
    : [html("b", { class: "hot" }, `≈${percentText(100 * cost)}`), "of the time"];
  return html("div", { class: "finding" },
    html("div", { class: "gain soft" }, gain),
    html("div", {},
      html("h3", {}, capital(words(rule)), sites.map(link)),
      html("p", {}, `${capital(evidence)}.`, whatIf && ` ${capital(whatIf.change)}, it takes ${timeText(whatIf.ns)}.`),
      html("p", { class: "soft" }, advice)));
}

function findingsCard({ findings }, code) {
  if (!findings.length) return card("Findings", "", html("p", { class: "good" }, "No rule found a cause worth removing."));
  return card("Findings", "", findings.map((finding) => findingRow(finding, code)));
}

function tiles({ metrics, bottleneck, evidence }) {
  const tile = (name, value, note, kind = "") =>
    html("div", { class: `card ${kind}` }, html("small", {}, name), html("b", {}, value), html("small", {}, note));
  const limits = [["warps", "warps"], ["registers", "registers"], ["shared_mem", "shared memory"], ["blocks", "blocks"]];
  const [, limiter] = limits.reduce((a, b) => (metrics[`launch__occupancy_limit_${b[0]}`] < metrics[`launch__occupancy_limit_${a[0]}`] ? b : a));
  const lanes = metrics["smsp__thread_inst_executed_per_inst_executed.ratio"];
  const work = tile("Warp instructions", countText(metrics["smsp__inst_executed.sum"]), lanes ? `${lanes.toFixed(1)} of 32 lanes active` : "");
  if (!bottleneck) return html("div", { class: "tiles" }, work);
  return html("div", { class: "tiles" },
    tile("Time", timeText(metrics["gpu__time_duration.sum"]), `${countText(metrics["gpc__cycles_elapsed.max"])} cycles`),
    tile("Bottleneck", capital(words(bottleneck)), `${capital(evidence)}.`, "verdict"),
    tile("Occupancy", percentText(metrics["sm__warps_active.avg.pct_of_peak_sustained_active"] ?? 0),
      `${limiter} allow${limiter.endsWith("s") ? "" : "s"} ${percentText(metrics.sm__maximum_warps_per_active_cycle_pct)}`),
    tile("Waves", metrics.launch__waves_per_multiprocessor.toFixed(2), plural(metrics.launch__grid_size, "block")),
    work);
}

function metricsCard({ metrics, opcodes }) {
  const entries = [...Object.entries(metrics), ...Object.entries(opcodes).map(([name, count]) => [`opcode ${name}`, count])];
  const rows = entries.map(([name, value]) =>
    html("tr", {}, html("td", {}, name), html("td", { class: "number" }, value.toLocaleString("en", { maximumFractionDigits: 2 }))));
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the metrics", style: "margin:10px 0" });
  filter.oninput = () => rows.forEach((row) => (row.hidden = !row.textContent.toLowerCase().includes(filter.value.toLowerCase())));
  return html("details", { class: "card" }, html("summary", {}, "All metrics"), filter, html("div", { class: "scroll" }, html("table", { class: "list" }, rows)));
}

function heading(launch) {
  const shared = launch.metrics.launch__shared_mem_per_block_static + launch.dynamic_shared_bytes;
  const call = launch.operator;
  const facts = [
    call?.module,
    call?.backward && "backward",
    lineText(call?.source),
    (call || launch.stand_in) && `${launch.stand_in ? "timed by the stand-in" : "kernel"} ${launch.name}`,
    `grid ${shapeText(launch.grid)}`,
    `block ${shapeText(launch.block)}`,
    launch.cluster && `cluster ${shapeText(launch.cluster)}`,
    `${launch.metrics.launch__registers_per_thread} registers`,
    shared && `${countText(shared)} B shared`,
    report.launch_count > 1 && `launch ${launch.id}, ${report.devices ? `GPU ${launch.device}, ` : ""}stream ${launch.stream}`,
    launch.partial && "stopped early by --max-instructions",
    launch.sampling?.timed_share < 1 && `${(100 * launch.sampling.timed_share).toPrecision(2)}% of the blocks timed`,
  ];
  return [html("h1", {}, call?.name ?? launch.stand_in ?? launch.name), html("p", { class: "soft" }, facts.filter(Boolean).join("  ·  "))];
}

const launchArea = html("main");
const metricsArea = html("div");

function show(launch) {
  const code = launch.detail && new CodeView(launch);
  launchArea.replaceChildren();
  fill(launchArea, {}, [
    heading(launch),
    launch.fault && card("Fault", "", html("pre", { class: "hot wide" }, launch.fault)),
    tiles(launch),
    launch.bottleneck && [
      findingsCard(launch, code),
      html("div", { class: "row" }, throughputCard(launch), stallCard(launch), rooflineCard(launch), energyCard(launch)),
      memoryCard(launch),
    ],
    code && [code.node, blockMapCard(launch), warpCard(launch)],
    launch.bottleneck && !code && card("Code and blocks", "They are kept, by --html, for the first launches and for the longest of each kernel."),
  ]);
  metricsArea.replaceChildren(metricsCard(launch));
  code?.start(launch.findings);
  document.title = `${launch.name} · warpsim`;
}

const launchWithId = (id) => report.launches.find((launch) => launch.id === id);

function launchesText({ launches, timed_launches: timed, faulted_launches: faulted }) {
  const parts = [countText(launches), report.kernels_ns > 0 && timed < launches && `${countText(timed)} timed`, faulted && `${countText(faulted)} faulted`];
  return parts.filter(Boolean).join(", ");
}

// The report lists the slowest kernels first.
function summaryCards() {
  const choices = report.launches;
  const picker = html("select", { onchange: () => show(choices[picker.selectedIndex]) },
    choices.map((launch) => html("option", {}, `${launch.id}: ${launch.name.slice(0, 60)}, ${launchNote(launch)}`)));
  picker.selectedIndex = choices.indexOf(launchWithId(report.kernels[0].longest_launch));
  const choose = (launch) => {
    picker.selectedIndex = choices.indexOf(launch);
    show(launch);
  };
  const row = (kernel, longest = launchWithId(kernel.longest_launch)) => html("tr", {},
    html("td", {}, html("button", { onclick: () => choose(longest) }, longest.name)),
    html("td", { class: kernel.faulted_launches ? "number hot" : "number" }, launchesText(kernel)),
    html("td", { class: "number" }, kernel.ns ? timeText(kernel.ns) : ""),
    html("td", {}, track((100 * kernel.ns) / (report.kernels_ns || 1))),
    html("td", {}, words(longest.bottleneck ?? (longest.fault ? "faulted" : "not timed"))),
    html("td", {}, words(longest.findings[0]?.rule ?? "")));
  const titles = ["Kernel", "Launches", "Time", "Share", "Bottleneck", "First finding"];
  const listed = report.kernels.length;
  return [report.by_operator && operatorCards(choose), card("Kernels", listed < report.kernel_count ? `The slowest ${listed} of ${countText(report.kernel_count)}.` : "",
    html("div", { class: "scroll" }, html("table", { class: "list" },
      html("tr", {}, titles.map((title, i) => html("th", i === 1 || i === 2 ? { class: "number" } : {}, title))),
      report.kernels.map((kernel) => row(kernel)))),
    html("p", { style: "margin-top:10px" }, html("label", {}, "Show launch ", picker)))];
}

function refusalsCard() {
  return card("Launches that did not run", "",
    report.refused_launches.map(({ name, cause, count }) => html("p", { class: "hot" }, `${name} (${countText(count)}): ${cause}`)));
}

function bugsCard() {
  return card("What the sanitizer found", "", report.bugs.map(({ kind, is_error, message }) =>
    [html("b", {}, words(kind)), html("pre", { class: is_error ? "hot wide" : "wide" }, message)]).flat());
}

function drawPage() {
  const failed = report.checks.filter(({ passed }) => !passed);
  fill(document.body, {}, [
    html("header", {}, html("b", {}, "warpsim"), html("span", {}, report.config.device),
      html("span", {}, `${report.gpu} · ${{ card: "validated on a card", published: "checked against published figures" }[report.validation] ?? "not validated"} · ${report.mode} mode${report.cold_caches ? " · cold caches" : ""} · version ${report.simulator.version}`)),
    failed.map(({ output, mismatch, not_checked }) =>
      card(`Output ${output} is not ${not_checked ? "checked" : "as expected"}`, "", html("p", { class: "hot" }, not_checked || mismatch))),
    report.incomplete && card("Some launches are missing", "", html("p", { class: "hot" }, "A process ended before they had been reported.")),
    report.bugs.length > 0 && bugsCard(),
    report.refused_launches.length > 0 && refusalsCard(),
    report.launch_count > 1 && summaryCards(),
    launchArea,
    seriesCard(),
    devicesCard(),
    hostCard(),
    (report.launch_count > 1 || report.sustained) && runEnergyCard(),
    metricsArea,
    tip,
  ]);
  if (report.kernels.length) show(launchWithId(report.kernels[0].longest_launch));
  else launchArea.append(card("No kernel was launched", ""));
}

drawPage();
