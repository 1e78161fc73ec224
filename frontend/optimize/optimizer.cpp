#include "frontend/optimize/optimizer.h"

#include <algorithm>
#include <cmath>

#include "frontend/diagnosis/profile.h"
#include "support/text.h"

namespace warpsim {
namespace {

using Effort = TrialBench::Effort;

// Lines of PTX that stand or fall together: those of one line of source, where that is known.
struct Place {
  Site site;
  std::set<u32> lines;
};

// What came of trying one rewrite on some code.
struct Step {
  const Rewrite* rewrite = nullptr;
  GroupRequests kept;
  std::optional<GroupRequests> first_tried;
  std::map<const KernelGroup*, std::string> rejections;
};

std::string change_description(const Rewrite& rewrite, const PassResult& result) {
  const std::vector<std::string> details(result.details.begin(), result.details.end());
  return std::string(rewrite.summary) + (details.empty() ? "" : " (" + join(details, ", ") + ")");
}

class Optimizer {
 public:
  Optimizer(OptimizerSubject& subject, const Config& config, const OptimizerRequest& request)
      : request_(request), original_(subject.original()), bench_(subject, config, request.tolerance) {
    result_.ns = std::round(bench_.measure(original_, Effort::whole).ns);
  }

  OptimizerResult run() && {
    if (request_.tries_each_alone) try_each_alone();
    search();
    result_.runs = bench_.runs();
    return std::move(result_);
  }

 private:
  // A pass that writes bad PTX costs only its own trial.
  static RewrittenCode rewritten(const Code& code, const Rewrite& rewrite, const GroupRequests& requests) {
    try {
      return rewrite_code(code, rewrite, requests);
    } catch (const InputError&) {
      return {code};
    }
  }

  Trial trial_of(std::string_view name, std::string description, const Code& code, Effort effort) {
    Trial trial{std::string(name), std::move(description)};
    for (const auto& [key, module] : code.modules) {
      if (module != original_.modules.at(key)) trial.ptx[key] = module->source;
    }
    if (trial.ptx.empty()) return trial;
    trial.measured = bench_.measure(code, effort);
    trial.measured.ns = std::round(trial.measured.ns);
    if (trial.ran()) trial.speedup = with_digits(result_.ns / trial.measured.ns, 4);
    return trial;
  }

  void try_each_alone() {
    Code together = original_;
    std::vector<std::string> gaining;
    for (const Rewrite* rewrite : request_.rewrites) {
      const Step step = try_rewrite(original_, *rewrite, false);
      const GroupRequests requests = !step.kept.empty() ? step.kept : step.first_tried.value_or(GroupRequests{});
      const RewrittenCode alone = rewritten(original_, *rewrite, requests);
      PassResult all;
      for (const auto& [group, result] : alone.results)
        all.details.insert(result.details.begin(), result.details.end());
      const std::string description =
          alone.results.empty() ? std::string(rewrite->needs) : change_description(*rewrite, all);
      if (result_.trials.emplace_back(trial_of(rewrite->name, description, alone.code, Effort::whole)).speedup <
          kWorthKeeping)
        continue;
      gaining.emplace_back(rewrite->name);
      together = rewritten(together, *rewrite, requests).code;
    }
    if (gaining.size() > 1)
      result_.trials.push_back(trial_of("combined", join(gaining, ", "), together, Effort::whole));
  }

  // Greedy: each rewrite is tried on top of those that were kept.
  void search() {
    std::vector<std::pair<Code, size_t>> stages{{original_, 0}};  // each with the number of changes that it has
    for (const Rewrite* rewrite : request_.rewrites) {
      const Code& code = stages.back().first;
      const Step step = try_rewrite(code, *rewrite, true);
      for (const KernelGroup* group : bench_.groups()) {
        if (step.rejections.contains(group) && !step.kept.contains(group))
          result_.rejected.push_back({rewrite, group->name, step.rejections.at(group)});
      }
      if (step.kept.empty()) continue;
      RewrittenCode next = rewritten(code, *rewrite, step.kept);
      note_changes(step, code, next);
      stages.emplace_back(std::move(next.code), result_.changes.size());
    }
    // Only a whole run counts. If that finds fault with what the samples chose, the last changes are taken back.
    for (; stages.size() > 1; stages.pop_back()) {
      result_.changes.resize(stages.back().second);
      Trial best = trial_of("best", plural(result_.changes.size(), "change"), stages.back().first, Effort::whole);
      if (!best.measured.is_acceptable() || best.speedup <= 1) continue;
      result_.trials.push_back(std::move(best));
      return;
    }
    result_.changes.clear();
  }

  // Tries each setting on all groups at once, since each group's time is known apart, and keeps each one's fastest.
  Step try_rewrite(const Code& code, const Rewrite& rewrite, bool obeys_tolerance) {
    if (request_.on_progress) request_.on_progress(rewrite);
    Step step{&rewrite};
    std::map<const KernelGroup*, double> best_ns;
    std::vector<const KernelGroup*> groups = bench_.groups();
    for (u32 setting = 0; setting < rewrite.settings; ++setting) {
      GroupRequests requests;
      for (const KernelGroup* group : groups) requests[group] = {setting};
      RewrittenCode next = rewritten(code, rewrite, requests);
      std::erase_if(requests, [&](const auto& request) { return !next.results.contains(request.first); });
      if (requests.empty()) continue;
      if (!step.first_tried) step.first_tried = requests;
      if (best_ns.empty()) best_ns = bench_.measure(code, Effort::sample).group_ns;
      if (obeys_tolerance && !bench_.measure(next.code, Effort::sample).is_acceptable()) {
        keep_what_is_allowed(code, next, requests, step);
        next = rewritten(code, rewrite, requests);
      }
      const Measurement& measured = bench_.measure(next.code, Effort::sample);
      std::vector<const KernelGroup*> gaining;
      for (const auto& [group, result] : next.results) {
        if (!measured.failure.empty() || (obeys_tolerance && !measured.is_acceptable())) break;
        const double ns = measured.group_ns.at(group);
        step.rejections.emplace(group, fmt::format("{:.2f}x", best_ns.at(group) / ns));
        if (ns * kWorthKeeping > best_ns.at(group)) continue;
        best_ns[group] = ns;
        step.kept[group] = requests.at(group);
        gaining.push_back(group);
      }
      if (rewrite.stops_at_a_loss) groups = gaining;
    }
    confirm(code, step, obeys_tolerance);
    return step;
  }

  // What is kept may not have run together yet. A group's gain may have come from a neighbour's change, through the
  // caches, and errors may add up otherwise.
  void confirm(const Code& code, Step& step, bool obeys_tolerance) {
    for (size_t dropped = 1; dropped != 0 && !step.kept.empty();) {
      const Measurement& before = bench_.measure(code, Effort::sample);
      const Measurement& after = bench_.measure(rewritten(code, *step.rewrite, step.kept).code, Effort::sample);
      if (obeys_tolerance ? !after.is_acceptable() : !after.failure.empty()) return step.kept.clear();
      dropped = std::erase_if(step.kept, [&](const auto& kept) {
        const double speedup = before.group_ns.at(kept.first) / after.group_ns.at(kept.first);
        step.rejections[kept.first] = fmt::format("{:.2f}x", speedup);
        return speedup < kWorthKeeping;
      });
    }
  }

  // Leaves out what breaks the tolerance. First whole groups are tried, and then, for a rewrite that trades precision,
  // the lines of those that failed, by halves.
  void keep_what_is_allowed(const Code& code, const RewrittenCode& all, GroupRequests& requests, Step& step) {
    constexpr u32 kMostRunsForLines = 16;
    const Measurement& measured = bench_.measure(all.code, Effort::sample);
    const Measurement& before = bench_.measure(code, Effort::sample);
    const OutputChange* worst = largest_change(measured.outputs);
    const std::string reason = !measured.failure.empty()
                                   ? measured.failure.substr(0, measured.failure.find('\n'))
                                   : "beyond tolerance in " + (worst != nullptr ? worst->name : "an output");
    const GroupRequests wanted = std::exchange(requests, {});
    const auto is_allowed = [&](const GroupRequests& tried) {
      return bench_.measure(rewritten(code, *step.rewrite, tried).code, Effort::values).is_acceptable();
    };
    std::vector<const KernelGroup*> failed;
    for (const KernelGroup* group : bench_.groups()) {
      if (!wanted.contains(group)) continue;
      const double speedup =
          measured.failure.empty() ? before.group_ns.at(group) / measured.group_ns.at(group) : HUGE_VAL;
      if (speedup < kWorthKeeping) {
        step.rejections.emplace(group, fmt::format("{:.2f}x", speedup));
        continue;
      }
      requests.insert(*wanted.find(group));
      if (wanted.size() > 1 && is_allowed(requests)) continue;
      requests.erase(group);
      step.rejections[group] = measured.failure.empty() ? fmt::format("{:.2f}x, but {}", speedup, reason) : reason;
      failed.push_back(group);
    }
    if (!step.rewrite->changes_results) return;
    for (const KernelGroup* group : failed) {
      const std::vector<Place> places = places_of(*group, all.results.at(group).lines);
      PassRequest& request = requests[group] = {wanted.at(group).setting, all.results.at(group).lines};
      // Breadth first, so that the runs go to large parts before small ones.
      std::deque<std::span<const Place>> parts{places};
      for (const u32 last_run = bench_.runs() + kMostRunsForLines; !parts.empty() && bench_.runs() < last_run;
           parts.pop_front()) {
        const std::span<const Place> whole = parts.front();
        if (whole.size() < 2) continue;
        for (const std::span<const Place> half : {whole.first(whole.size() / 2), whole.subspan(whole.size() / 2)}) {
          const std::set<u32> excluded = request.excluded_lines;
          for (const Place& place : half)
            std::erase_if(request.excluded_lines, [&](u32 line) { return place.lines.contains(line); });
          if (is_allowed(requests)) continue;
          request.excluded_lines = excluded;
          parts.push_back(half);
        }
      }
    }
  }

  // In the order of the PTX. A site's share is the number of instructions run there.
  std::vector<Place> places_of(const KernelGroup& group, const std::set<u32>& lines) const {
    const ptx::Module& module = *original_.modules.at(group.module);
    const LineCounts& counts = bench_.line_counts(group.module);
    std::vector<Place> places;
    std::map<std::pair<std::optional<SourceLine>, u32>, size_t> indices;
    for (const auto& [index, facts] : group.functions) {
      for (const ptx::Instruction& instruction : module.definition(index).body) {
        const u32 line = instruction.where.line;
        if (!lines.contains(line)) continue;
        const std::optional<SourceLine> source = source_line_of(module, instruction.position);
        const auto [entry, is_new] = indices.emplace(std::pair(source, source ? 0 : line), places.size());
        if (is_new) places.push_back({{line, source, 0}});
        Place& place = places[entry->second];
        if (place.lines.insert(line).second)
          place.site.share += counts.contains(line) ? static_cast<double>(counts.at(line)) : 1;
      }
    }
    return places;
  }

  void note_changes(const Step& step, const Code& code, const RewrittenCode& next) {
    const Measurement &before = bench_.measure(code, Effort::sample),
                      &after = bench_.measure(next.code, Effort::sample);
    const OutputChange* worst = largest_change(after.outputs);
    double total_ns = before.ns;
    for (const KernelGroup* group : bench_.groups()) {
      if (!next.results.contains(group)) continue;
      const PassResult& result = next.results.at(group);
      std::vector<Site> sites;
      double runs = 0;
      for (const Place& place : places_of(*group, result.lines)) runs += sites.emplace_back(place.site).share;
      for (Site& site : sites) site.share = with_digits(site.share / runs, 3);
      // A line of PTX with no line of source is of no use beside those that have one.
      if (std::ranges::any_of(sites, [](const Site& site) { return site.source.has_value(); }))
        std::erase_if(sites, [](const Site& site) { return !site.source; });
      std::ranges::stable_sort(sites, std::greater{}, &Site::share);
      const double was = before.group_ns.at(group), is = after.group_ns.at(group);
      result_.changes.push_back({.rewrite = step.rewrite,
                                 .kernel = group->name,
                                 .description = change_description(*step.rewrite, result),
                                 .ptx_file = original_.modules.at(group->module)->source.name,
                                 .sites = std::move(sites),
                                 .lines_left = static_cast<u32>(step.kept.at(group).excluded_lines.size()),
                                 .kernel_speedup = with_digits(was / is, 4),
                                 .speedup = with_digits(total_ns / (total_ns - was + is), 4),
                                 .relative_change = worst != nullptr ? worst->relative() : 0});
      total_ns += is - was;
    }
  }

  const OptimizerRequest& request_;
  const Code& original_;
  TrialBench bench_;
  OptimizerResult result_;
};

}  // namespace

OptimizerResult optimize(OptimizerSubject& subject, const Config& config, const OptimizerRequest& request) {
  return Optimizer(subject, config, request).run();
}

}  // namespace warpsim
