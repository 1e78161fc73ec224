#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "frontend/sweep/sweep_report.h"
#include "frontend/views/charts.h"

namespace warpsim {
namespace {

constexpr size_t kMostColouredSubjects = 9;
constexpr size_t kMostAxes = 20;
constexpr size_t kMostHeatMapAxes = 4;
constexpr size_t kMostHeatMaps = 24;
constexpr u32 kMostHeatMapSteps = 24;
constexpr size_t kMostListed = 200;

constexpr std::string_view kStyle = R"(
:root{color-scheme:light dark;--ink:#1c2330;--soft:#667085;--line:#e3e7ee;--card:#fff;--page:#f5f7fa}
@media(prefers-color-scheme:dark){:root{--ink:#e6e9ef;--soft:#98a2b3;--line:#2d3442;--card:#1a1f29;--page:#11151c}}
body{margin:0 auto;max-width:1160px;padding:28px 24px;font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--page)}
h1{margin:0;font-size:26px}h2{margin:36px 0 0;font-size:19px}h3{margin:0 0 8px;font-size:15px;overflow-wrap:anywhere}
p{margin:2px 0 12px;color:var(--soft)}
.cards{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(460px,100%),1fr));gap:16px}
.card{background:var(--card);border:1px solid var(--line);border-radius:10px;padding:16px;overflow-x:auto}
.card b{font-size:26px}.card p{margin:0}
table{border-collapse:collapse;width:100%;font-size:14px;font-variant-numeric:tabular-nums}
th{color:var(--soft);font-weight:500}td,th{padding:4px 10px;text-align:left}
.list td{border-top:1px solid var(--line)}
.heat{font-size:12px}.heat td,.heat th{padding:5px 3px;text-align:center}.heat td{border:1px solid var(--card)}
.heat .base{outline:2px solid var(--ink);outline-offset:-2px}
.bar{display:inline-block;height:10px;margin-right:8px;border-radius:3px;background:#2f6fdd}
.key{display:inline-block;margin-right:14px;font-size:13px}.key i{display:inline-block;width:10px;height:10px;margin-right:5px;border-radius:2px}
.strip{display:flex;gap:1px;min-width:260px}.strip i{flex:1;height:16px}
.ends{display:flex;justify-content:space-between;color:var(--soft);font-size:12px}
svg{display:block;width:100%}svg text{font-size:12px;fill:var(--soft)}.grid{stroke:var(--line)}
.one{stroke:var(--soft);stroke-dasharray:4 3}
)";

std::string card(std::string_view title, std::string_view body) {
  return fmt::format(R"(<div class="card">{}{}</div>)", title.empty() ? "" : "<h3>" + html_escaped(title) + "</h3>",
                     body);
}

std::string cards(const std::string& all) { return R"(<div class="cards">)" + all + "</div>"; }

std::string section(std::string_view title, std::string_view about, const std::string& body) {
  return body.empty() ? "" : fmt::format("<h2>{}</h2><p>{}</p>{}\n", title, about, body);
}

std::string row(const std::vector<std::string>& texts, std::string_view tag = "td") {
  std::string html = "<tr>";
  for (const std::string& text : texts) html += fmt::format("<{0}>{1}</{0}>", tag, html_escaped(text));
  return html + "</tr>";
}

std::string list(const std::string& rows) { return card({}, R"(<table class="list">)" + rows + "</table>"); }

std::string_view colour_of(Bottleneck kind) { return palette_colour(static_cast<size_t>(kind)); }

class SweepPage {
 public:
  explicit SweepPage(const SweepResults& results) : results_(results), space_(results.space) {
    if (results.subjects.size() > 1) views_.emplace_back();
    for (size_t subject = 0; subject < results.subjects.size(); ++subject) views_.emplace_back(subject);
    for (const auto& [axis, ratio] : rank_axes(results)) {
      if (space_.axes[axis].size() > 1 && axes_.size() < kMostAxes) axes_.push_back(axis);
    }
  }

  std::string render() const {
    const std::string title =
        html_escaped("Sweep of " + (results_.subjects.size() == 1 ? results_.subjects[0]
                                                                  : plural(results_.subjects.size(), "workload")));
    const std::string_view others = space_.is_sample
                                        ? "Each value is the geometric mean of the sampled points that have it."
                                        : "The other parameters stay at the baseline.";
    return fmt::format(
               R"(<!doctype html><html lang="en"><meta charset="utf-8">)"
               R"(<meta name="viewport" content="width=device-width,initial-scale=1">)"
               "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1><p>{2}. Speed-ups are in {3} time, over {4}.</p>\n",
               title, kStyle, plural(space_.points.size(), space_.is_sample ? "sampled point" : "point"),
               results_.times_total ? "total" : "kernel",
               html_escaped(space_.describe(space_.points[space_.baseline]))) +
           extremes() +
           section("Sensitivity",
                   fmt::format("The best speed-up along each parameter over the worst{}.",
                               space_.is_one_at_a_time ? "" : ", averaged over the others"),
                   sensitivities()) +
           section("Speed-up along each parameter", others, cards(line_charts())) +
           section("Pairs of parameters", "The baseline is outlined.", heat_maps()) +
           section("Where the bottleneck changes", others, bottlenecks()) +
           section("Runs that failed", "results.json has the whole messages.", failures()) + "</html>\n";
  }

 private:
  using View = std::optional<size_t>;  // a subject, or the mean of all

  std::string name_of_view(View view) const { return view ? results_.subjects[*view] : "geometric mean"; }

  std::string extremes() const {
    std::vector<std::pair<double, size_t>> ranked;
    for (size_t point = 0; point < space_.points.size(); ++point) {
      if (const auto speedup = results_.speedup(point, std::nullopt)) ranked.emplace_back(*speedup, point);
    }
    if (ranked.empty()) return "<p>There are no speed-ups: the baseline failed, or nothing was timed.</p>";
    const auto one = [&](std::string_view title, const std::pair<double, size_t>& point) {
      return card(title, fmt::format("<b>{}</b><p>{}</p>", speedup_text(point.first),
                                     html_escaped(space_.describe(space_.points[point.second]))));
    };
    return cards(one("Fastest", std::ranges::max(ranked)) + one("Slowest", std::ranges::min(ranked)));
  }

  std::string sensitivities() const {
    if (axes_.empty()) return {};
    std::vector<std::string> headings{""};
    for (const size_t axis : axes_) headings.push_back(space_.axes[axis].name());
    std::vector<std::vector<std::optional<double>>> ratios;
    double largest = 1.1;
    for (const View view : views_) {
      ratios.emplace_back();
      for (const size_t axis : axes_) {
        largest = std::max(largest, ratios.back().emplace_back(sensitivity(results_, axis, view)).value_or(1));
      }
    }
    std::string rows = row(headings, "th");
    for (size_t i = 0; i < views_.size(); ++i) {
      rows += "<tr><td>" + html_escaped(name_of_view(views_[i])) + "</td>";
      for (const auto& ratio : ratios[i]) {
        rows += fmt::format(R"(<td><span class="bar" style="width:{:.0f}px"></span>{}</td>)",
                            1 + 120 * std::log(ratio.value_or(1)) / std::log(largest), speedup_text(ratio));
      }
      rows += "</tr>";
    }
    return list(rows);
  }

  std::string line_charts() const {
    const bool is_crowded = results_.subjects.size() > kMostColouredSubjects;
    std::string html;
    for (const size_t index : axes_) {
      const Axis& axis = space_.axes[index];
      RatioChart chart;
      for (u32 step = 0; step < axis.size(); ++step) {
        chart.ticks.push_back(axis.label(step));
        if (const auto number = axis.members[0].values[step].number) chart.positions.push_back(*number);
      }
      chart.is_ordered = chart.positions.size() == axis.size();
      std::string legend;
      for (const View view : views_) {
        const std::string_view colour = !view ? "var(--ink)" : is_crowded ? "#98a2b380" : palette_colour(*view);
        Series series{name_of_view(view), std::string(colour), !view};
        const CrossSection section(results_, {index}, view);
        for (u32 step = 0; step < axis.size(); ++step) series.ratios.push_back(section.speedup({step}));
        if (views_.size() > 1 && !(view && is_crowded)) legend += legend_entry(colour, series.name);
        chart.series.insert(chart.series.begin(), std::move(series));
      }
      html += card(axis.name(), line_chart(chart) + legend);
    }
    return html;
  }

  // Steps that are evenly spread along the axis, the baseline's among them.
  std::set<u32> steps_to_show(size_t axis) const {
    const u32 size = space_.axes[axis].size(), shown = std::min(size, kMostHeatMapSteps);
    std::set<u32> steps{space_.points[space_.baseline][axis]};
    for (u64 i = 0; i < shown; ++i) steps.insert(static_cast<u32>(i * (size - 1) / (shown - 1)));
    return steps;
  }

  std::string heat_map(size_t down, size_t across, View view) const {
    const CrossSection section(results_, {down, across}, view);
    const std::set<u32> ys = steps_to_show(down), xs = steps_to_show(across);
    double extreme = 1.25;
    std::vector<std::string> headings{""};
    for (const u32 x : xs) {
      headings.push_back(space_.axes[across].label(x));
      for (const u32 y : ys) {
        const double speedup = section.speedup({y, x}).value_or(1);
        extreme = std::max({extreme, speedup, 1 / speedup});
      }
    }
    const Point& baseline = space_.points[space_.baseline];
    std::string rows = row(headings, "th");
    for (const u32 y : ys) {
      rows += "<tr><th>" + html_escaped(space_.axes[down].label(y)) + "</th>";
      for (const u32 x : xs) {
        const auto speedup = section.speedup({y, x});
        const auto bottleneck = section.bottleneck({y, x});
        rows += fmt::format(R"(<td class="{}" style="{}" title="{}">{}</td>)",
                            y == baseline[down] && x == baseline[across] ? "base" : "",
                            ratio_shade(speedup.value_or(1), extreme), bottleneck ? name_of(*bottleneck) : "",
                            speedup ? fmt::format("{:.2f}", *speedup) : "");
      }
      rows += "</tr>";
    }
    return card(fmt::format("{}: {} (down) and {} (across)", name_of_view(view), space_.axes[down].name(),
                            space_.axes[across].name()),
                R"(<table class="heat">)" + rows + "</table>");
  }

  // Of the axes that matter most.
  std::string heat_maps() const {
    if (space_.is_one_at_a_time) return {};
    std::string html;
    size_t count = 0;
    for (const View view : views_) {
      for (size_t j = 1; j < std::min(axes_.size(), kMostHeatMapAxes); ++j) {
        for (size_t i = 0; i < j && count++ < kMostHeatMaps; ++i) html += heat_map(axes_[i], axes_[j], view);
      }
    }
    return html.empty() ? "" : cards(html);
  }

  std::string strips(size_t index) const {
    const Axis& axis = space_.axes[index];
    std::set<Bottleneck> seen;
    std::string rows, legend;
    for (size_t subject = 0; subject < results_.subjects.size(); ++subject) {
      const CrossSection section(results_, {index}, subject);
      rows += "<tr><td>" + html_escaped(results_.subjects[subject]) + R"(</td><td width="75%"><div class="strip">)";
      for (u32 step = 0; step < axis.size(); ++step) {
        const auto kind = section.bottleneck({step});
        if (kind) seen.insert(*kind);
        rows += fmt::format(R"(<i style="background:{}" title="{}: {}"></i>)", kind ? colour_of(*kind) : "var(--line)",
                            html_escaped(axis.label(step)), kind ? name_of(*kind) : "no result");
      }
      rows += "</div></td></tr>";
    }
    for (const Bottleneck kind : seen) legend += legend_entry(colour_of(kind), name_of(kind));
    return card(
        axis.name(),
        fmt::format(
            R"(<table>{}<tr><td></td><td><div class="ends"><span>{}</span><span>{}</span></div></td></tr></table>{})",
            rows, html_escaped(axis.label(0)), html_escaped(axis.label(axis.size() - 1)), legend));
  }

  std::string bottlenecks() const {
    std::string html, rows;
    for (const size_t axis : axes_) html += strips(axis);
    const std::vector<BottleneckChange> changes = bottleneck_changes(results_);
    for (const auto& [subject, index, step, from, to] :
         std::span(changes).first(std::min(changes.size(), kMostListed))) {
      const Axis& axis = space_.axes[index];
      rows += row({results_.subjects[subject], axis.name(), fmt::format("{} at {}", name_of(from), axis.label(step)),
                   fmt::format("{} at {}", name_of(to), axis.label(step + 1))});
    }
    return cards(html) + (rows.empty() ? "" : "<br>" + list(row({"Workload", "Parameter", "From", "To"}, "th") + rows));
  }

  std::string failures() const {
    std::string rows;
    for (size_t index = 0, count = 0; index < results_.runs.size() && count < kMostListed; ++index) {
      const auto& [status, message] = results_.runs[index].outcome;
      if (status == "ok") continue;
      ++count;
      rows += row({results_.subjects[index % results_.subjects.size()],
                   space_.describe(space_.points[index / results_.subjects.size()]), status,
                   message.substr(0, message.find('\n'))});
    }
    return rows.empty() ? "" : list(row({"Workload", "Point", "Status", "Message"}, "th") + rows);
  }

  const SweepResults& results_;
  const Space& space_;
  std::vector<View> views_;
  std::vector<size_t> axes_;  // those with several steps, the most sensitive first
};

}  // namespace

std::string sweep_page(const SweepResults& results) { return SweepPage(results).render(); }

}  // namespace warpsim
