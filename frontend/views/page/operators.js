// A PyTorch program's launches, summed by operator and by module.

const lineText = (source) => (source ? `${lastPart(source.file)}:${source.line}` : "");
const WAYS = [["own_ptx", "own PTX"], ["stand_in", "stand-ins"], ["traffic", "traffic alone"]];

function operatorCards(choose) {
  const all = report.kernels_ns || 1;
  const table = (rows, subject, name, remarkTitle, remark) => html("div", { class: "scroll" }, html("table", { class: "list" },
    html("tr", {}, [subject, "Launches", "Time", "Share", remarkTitle, "Line"].map((title, i) => html("th", i === 1 || i === 2 ? { class: "number" } : {}, title))),
    rows.map((row) => html("tr", {},
      html("td", {}, html("button", { onclick: () => choose(launchWithId(row.longest_launch)) }, name(row))),
      html("td", { class: "number" }, countText(row.launches)),
      html("td", { class: "number" }, row.ns ? timeText(row.ns) : ""),
      html("td", {}, track((100 * row.ns) / all)),
      html("td", {}, remark(row)),
      html("td", { title: row.source?.file ?? "" }, lineText(row.source))))));
  const ways = (row) => WAYS.filter(([way]) => row.timed_by[way] > 0).map(([, name]) => name).join(", ");
  const shares = WAYS.map(([way, name]) => `${name} ${percentText((100 * report.timed_by[way]) / all)}`).join(", ");
  const moduleName = (row) => `${row.module || "(no module)"}${row.backward ? ", backward" : ""}`;
  return [
    card("Operators", report.kernels_ns ? `Timed by ${shares}.` : "", table(report.by_operator, "Operator", (row) => row.name, "Timed by", ways)),
    card("Modules", "A stack's layers are summed.", table(report.by_module, "Module", moduleName, "Slowest operator", (row) => row.name)),
  ];
}
