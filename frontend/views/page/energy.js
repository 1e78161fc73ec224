// Energy by component, and metrics over time.
const joulesText = (joules) => scaled(joules * 1e9, [" nJ", " µJ", " mJ", " J", " kJ"]);

function energyBars(parts) {
  const whole = sum(Object.values(parts));
  return bars(Object.entries(parts)
    .filter(([, joules]) => joules >= whole / 200)
    .sort((a, b) => b[1] - a[1])
    .map(([part, joules]) => ({ label: capital(words(part)), percent: (100 * joules) / whole, about: joulesText(joules) })));
}

function energyCard({ energy_j: joules, metrics }) {
  if (!joules) return null;
  const parts = Object.entries(metrics).flatMap(([name, value]) => {
    const part = name.match(/^warpsim__energy_(.*)\.sum/)?.[1];
    return part ? [[part, value]] : [];
  });
  const mhz = metrics.warpsim__sm_clock_mhz;
  const held = mhz < report.config.sm.clock_mhz ? ` The power cap held the clock at ${countText(mhz)} MHz.` : "";
  return card("Energy", `${joulesText(joules)}, at ${countText(metrics["warpsim__power.avg"])} W.${held}`,
    energyBars(Object.fromEntries(parts)));
}

function runEnergyCard() {
  if (!report.energy_j) return null;
  const steady = report.sustained;
  const repeated = steady
    ? ` Sustained: ${countText(steady.power_w)} W at ${countText(steady.sm_clock_mhz)} MHz, and ${timeText(steady.repetition_ns)} a repetition.`
    : "";
  return card("Energy of the run", `${joulesText(report.energy_j)}, with its transfers and idle time.${repeated}`,
    energyBars(report.energy_split));
}

// A row is its start and end in nanoseconds, and a value or null for each name.
function seriesPlot(column) {
  const HEIGHT = 84;
  const { rows } = report.series;
  const top = largest(rows.map((row) => row[column + 2] ?? 0)) || 1;
  const valueText = (value) => (value >= 1000 ? countText(value) : String(Number(value.toPrecision(3))));
  return timeChart({
    height: HEIGHT,
    from: rows[0][0],
    to: rows.at(-1)[1],
    labels: [[valueText(top), 8], ["0", HEIGHT - 8]],
    draw(paint) {
      for (const row of rows) {
        const depth = (HEIGHT * (row[column + 2] ?? 0)) / top;
        if (depth > 0) paint(row[0], row[1], HEIGHT - depth, depth, PALETTE[0]);
      }
    },
    describe(time) {
      const value = rows.find(([start, end]) => start <= time && time < end)?.[column + 2];
      return value == null ? null : valueText(value);
    },
  });
}

function seriesCard() {
  if (!report.series) return null;
  const { names } = report.series;
  const usual = ["warpsim__power.avg", "smsp__issue_active.avg.pct_of_peak_sustained_active",
    "sm__warps_active.avg.pct_of_peak_sustained_active", `gpu__dram_throughput${ELAPSED}`];
  const plots = usual.filter((name) => names.includes(name)).map((name) => {
    const plot = html("div", {}, seriesPlot(names.indexOf(name)));
    const picker = html("select", { "aria-label": "Metric", onchange: () => plot.replaceChildren(seriesPlot(picker.selectedIndex)) },
      names.map((other) => html("option", {}, other)));
    picker.selectedIndex = names.indexOf(name);
    return [html("p", { style: "margin:10px 0 4px" }, picker), plot];
  });
  return card("Over time", `Any metric, for each interval. ${ZOOM_HINT}`, plots);
}
