// The whole run, as the host saw it.

const CALL_PAINTS = { context: 7, jit: 3, allocation: 4, submit: 6, wait: 7 };

function hostTracks() {
  const tracks = new Map();
  const add = (name, slice) => (tracks.get(name) ?? tracks.set(name, []).get(name)).push(slice);
  const events = report.host_events.map(([kind, label, stream, start, end]) => ({ kind, label, stream, start, end }));
  for (const event of events) if (event.kind in CALL_PAINTS) add("API calls", { ...event, paint: CALL_PAINTS[event.kind] });
  for (const event of events) if (event.kind === "doorbell" || event.kind === "fetch") add("Doorbells", { ...event, paint: 5 });
  for (const { direction, route, bytes, start_ns: start, end_ns: end } of report.transfers) {
    const name = { host_to_device: "To the GPU", device_to_host: "To the host" }[direction] ?? "Other copies";
    const rate = end > start ? ` at ${bytesText((bytes / (end - start)) * 1e9)}/s` : "";
    add(name, { start, end, paint: 2, label: bytesText(bytes), note: `${words(direction)}, ${words(route)}${rate}` });
  }
  const MOST_STREAMS = 8;
  const spans = report.launch_spans.toSorted((a, b) => a[5] - b[5]);
  for (const [kernel, stream, timed, start, end, device] of spans) {
    const track = stream < MOST_STREAMS ? `Stream ${stream}` : "Other streams";
    add(report.devices ? `GPU ${device}: ${track.toLowerCase()}` : track, { start, end, paint: 0, label: report.kernel_names[kernel], note: timed ? "" : "not timed" });
  }
  return [...tracks];
}

function devicesCard() {
  if (report.mode === "functional" || !report.devices) return null;
  const rows = report.devices.map(({ device, compute_ns: compute, communication_ns: communication, exposed_communication_ns: exposed }) => ({
    label: `GPU ${device}`,
    percent: exposed > 0 ? (100 * exposed) / (compute + exposed) : 0,
    about: `${timeText(compute)} of compute, ${timeText(communication)} of communication, ${timeText(exposed)} of it exposed`,
  }));
  return card("GPUs", "The share of each one's busy time in which it only communicates, or waits for the others to.", bars(rows));
}

function hostCard() {
  if (report.mode === "functional" || !(report.total_ns > 0)) return null;
  const PITCH = 28;
  const tracks = hostTracks();
  const split = report.time_split;
  const parts = [["kernels", split.kernels_ns, 0], ["copies", split.transfers_ns, 2], ["launching", split.launch_overhead_ns, 6],
    ["allocation", split.allocation_ns, 4], ["loading code", split.jit_ns, 3], ["creating the context", split.context_ns, 7]];
  // Creating the context would dwarf all else.
  const from = report.host_events[0]?.[0] === "context" && report.host_events[0][4] < report.total_ns ? report.host_events[0][4] : 0;
  const cut = report.drawn_until_ns < report.total_ns ? `; the first ${timeText(report.drawn_until_ns)} are drawn` : "";
  return card("Host timeline", `${timeText(report.total_ns)} from the first call to the last${cut}. ${ZOOM_HINT}`,
    timeChart({
      height: tracks.length * PITCH,
      from,
      to: report.drawn_until_ns,
      labels: tracks.map(([name], row) => [name, (row + 0.5) * PITCH]),
      draw: (paint, perPixel) => tracks.forEach(([, slices], row) => {
        for (const slice of slices) paint(slice.start, slice.end - perPixel, row * PITCH + 3, PITCH - 6, PALETTE[slice.paint], slice.label);
      }),
      describe(time, y, perPixel) {
        const slices = tracks[Math.floor(y / PITCH)]?.[1] ?? [];
        const within = (margin) => slices.find(({ start, end }) => start - margin <= time && time <= end + margin);
        const slice = within(0) ?? within(3 * perPixel);
        return slice && `${slice.label}: ${timeText(slice.end - slice.start)}\n${slice.note ?? ""}`;
      },
    }),
    legend(parts.filter(([, ns]) => ns > 0).map(([name, ns, paint]) => [`${name} ${timeText(ns)}`, PALETTE[paint]])),
    report.findings.map((finding) => findingRow(finding, null)));
}
