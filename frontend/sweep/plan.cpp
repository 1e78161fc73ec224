#include "frontend/sweep/plan.h"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "frontend/sweep/every_key.h"
#include "frontend/sweep/fingerprint.h"
#include "frontend/sweep/program_inputs.h"
#include "frontend/sweep/subject.h"
#include "sim/config/load.h"
#include "sim/config/value.h"
#include "support/process.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kParamPrefix = "params.";

// What is set at one point.
struct Settings {
  std::string gpu;
  std::vector<std::string> overrides;
  std::vector<std::string> params;

  void add(const std::string& key, const AxisValue& value) {
    if (key == "gpu") {
      gpu = value.text;
    } else if (key.starts_with(kParamPrefix)) {
      params.push_back(key.substr(kParamPrefix.size()) + '=' + value.text);
    } else {
      overrides.push_back(key + '=' + value.text);
    }
  }
};

// The same message, with the point that caused it.
class InvalidPoint final : public InputError {
 public:
  InvalidPoint(const InputError& error, const std::string& point)
      : InputError(error),
        whole_(fmt::format("{}\nnote: at the point {}; nothing was run. --skip-invalid runs the other points",
                           error.what(), point)) {}

  const char* what() const noexcept override { return whole_.what(); }

 private:
  std::runtime_error whole_;
};

// File names without folder and extension, unless two would be alike.
std::vector<std::string> short_names(const std::vector<std::unique_ptr<Subject>>& subjects) {
  std::vector<std::string> paths, names;
  for (const auto& subject : subjects) {
    paths.push_back(subject->path());
    names.push_back(is_yaml_path(paths.back()) ? fs::path(paths.back()).stem() : fs::path(paths.back()).filename());
  }
  return std::set(names.begin(), names.end()).size() == names.size() ? names : paths;
}

// Those that LD_PRELOAD brings into every run, such as a user's policies, and what they link. Libraries that came
// with the system are left out, since a cluster's nodes may differ in them.
std::vector<std::string> added_libraries() {
  std::vector<std::string> libraries;
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded == nullptr) return libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &libraries);
  std::erase_if(libraries, [&](const std::string& path) {
    const bool is_named =
        std::string_view(preloaded).find(fs::path(path).filename().string()) != std::string_view::npos;
    return path.find('/') == std::string::npos ||
           (!is_named && (path.starts_with("/lib") || path.starts_with("/usr/lib")));
  });
  return libraries;
}

class Planner {
 public:
  Planner(const SweepRequest& request, const std::string& executable, const std::string& out_folder)
      : request_(request), subjects_(make_subjects(request, files_)) {
    plan_.batch = {executable, fs::current_path(), fs::absolute(out_folder)};
    plan_.subjects = short_names(subjects_);
    std::vector<std::string> parts = request.simulation_flags;
    parts.push_back(files_.hash(executable));
    parts.push_back(files_.hash(library_path()));
    for (const std::string& library : added_libraries()) parts.push_back(files_.hash(library));
    for (const std::string& input : request.inputs) {
      std::error_code ignored;
      const bool is_folder = fs::is_directory(input, ignored);
      parts.push_back(is_folder ? InputStates(out_folder).state_of(InputKind::tree, input) : files_.hash(input));
    }
    if (!request.program.empty()) add_drop_in_libraries(parts);
    common_key_ = fingerprint(parts);
  }

  SweepPlan plan() {
    check_param_names();
    plan_.space = choose_space();
    if (const u64 runs = plan_.space.points.size() * subjects_.size(); runs > kMaxSweepRuns) {
      throw InputError(fmt::format("the sweep has {} runs, and the limit is {}", runs, kMaxSweepRuns));
    }
    for (const Point& point : plan_.space.points) add_point(point);
    if (plan_.batch.jobs.empty()) throw InputError("no point of the sweep is valid:\n" + plan_.runs[0].problem);
    plan_.batch.stamps = files_.stamps();
    for (const FileStamp& stamp : plan_.batch.stamps) plan_.input_files.push_back(stamp.path);
    for (const auto& [gpu, config] : gpus_) std::ranges::copy(config_files(gpu), std::back_inserter(plan_.input_files));
    for (const auto& subject : subjects_) std::ranges::copy(subject->files(), std::back_inserter(plan_.input_files));
    return std::move(plan_);
  }

 private:
  bool varies_every_key() const { return request_.variations.empty(); }

  Space choose_space() {
    if (varies_every_key() && !request_.one_at_a_time) {
      throw InputError("nothing is varied",
                       "for example, --vary l2.size=25MiB,50MiB; or --one-at-a-time for every key");
    }
    if (request_.one_at_a_time && request_.sample) throw InputError("--one-at-a-time cannot go with --sample");
    std::vector<Axis> axes =
        make_axes(varies_every_key() ? halve_and_double_every_key(config_of(usual_settings())) : request_.variations,
                  request_.together);
    const Point baseline = find_baseline(axes);
    if (!request_.one_at_a_time)
      return make_space(std::move(axes), baseline, request_.sample, request_.sample_seed.value_or(0));
    for (size_t i = 0; i < axes.size(); ++i) {
      if (is_usual(axes[i], baseline[i])) axes_usual_at_baseline_.insert(i);
    }
    return make_one_at_a_time_space(std::move(axes), baseline);
  }

  void add_drop_in_libraries(std::vector<std::string>& parts) {
    const fs::path folder = fs::path(library_path()).parent_path();
    std::set<std::string> libraries;
    for (const fs::path& place : {folder, folder / "warpsim"}) {
      std::error_code absent;
      for (const auto& entry : fs::directory_iterator(place, absent)) {
        if (const std::string name = entry.path().filename();
            name.starts_with("libcuda") || name.starts_with("libwarpsim"))
          libraries.insert(entry.path());
      }
    }
    for (const std::string& library : libraries) parts.push_back(files_.hash(library));
  }

  void check_param_names() const {
    std::vector<std::string> known;
    for (const auto& subject : subjects_) std::ranges::copy(subject->param_names(), std::back_inserter(known));
    const auto check = [&](const std::string& name) {
      if (std::ranges::count(known, name) != 0) return;
      throw InputError(fmt::format("no workload has the param '{}'", name), suggest(name, known));
    };
    for (const std::string& param : request_.params) check(setting_name(param));
    for (const Variation& variation : request_.variations) {
      if (!variation.key.starts_with(kParamPrefix)) continue;
      variation.where.locating([&] { check(variation.key.substr(kParamPrefix.size())); });
    }
  }

  Settings usual_settings() const { return {request_.gpu, request_.overrides, request_.params}; }

  Config config_of(const Settings& settings) {
    if (!gpus_.contains(settings.gpu)) gpus_[settings.gpu] = load_config(settings.gpu);
    return with_overrides(gpus_[settings.gpu], settings.overrides);
  }

  // Whether a step of the axis only sets what the GPU or the workload has anyway.
  bool is_usual(const Axis& axis, u32 step) {
    Settings settings = usual_settings();
    try {
      for (const Variation& member : axis.members) {
        settings.add(member.key, member.values[step]);
        if (!member.key.starts_with(kParamPrefix)) continue;
        const std::string name = member.key.substr(kParamPrefix.size());
        const auto has_it = [&](const auto& subject) {
          return member.values[step].number && subject->usual_param(name) == member.values[step].number;
        };
        if (std::ranges::none_of(subjects_, has_it)) return false;
      }
      Config changed = config_of(settings), usual = config_of(usual_settings());
      changed.layout.sms = usual.layout.sms = 0;  // the TPCs tell as much
      return have_same_values(changed, usual);
    } catch (const InputError&) {
      return false;  // reported with its point
    }
  }

  // On each axis: the value asked for, or else the usual one, or else the first.
  Point find_baseline(const std::vector<Axis>& axes) {
    std::vector<std::optional<u32>> steps(axes.size());
    for (const Variation& wanted : request_.baseline) {
      bool found = false;
      for (size_t i = 0; i < axes.size() && wanted.values.size() == 1; ++i) {
        const auto member = std::ranges::find(axes[i].members, wanted.key, &Variation::key);
        for (u32 step = 0; member != axes[i].members.end() && step < axes[i].size() && !found; ++step) {
          found = member->values[step].same_as(wanted.values[0]);
          if (found) steps[i] = step;
        }
      }
      if (!found)
        throw wanted.where.error(
            fmt::format("the baseline must be one of the values that '{}' is swept over", wanted.key));
    }
    Point point(axes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      for (u32 step = 0; !steps[i] && step < axes[i].size(); ++step) {
        if (is_usual(axes[i], step)) steps[i] = step;
      }
      point[i] = steps[i].value_or(0);
    }
    return point;
  }

  void add_point(const Point& point) {
    Settings settings = usual_settings();
    const Space& space = plan_.space;
    for (size_t i = 0; i < point.size(); ++i) {
      // A key that is not stated is free to follow the one that is varied.
      const bool is_inherited = axes_usual_at_baseline_.contains(i) && point[i] == space.points[space.baseline][i];
      for (const Variation& member : space.axes[i].members) {
        if (!is_inherited || member.key.starts_with(kParamPrefix)) settings.add(member.key, member.values[point[i]]);
      }
    }
    std::optional<Config> config;
    for (u32 subject = 0; subject < subjects_.size(); ++subject) {
      try {
        if (!config) config = config_of(settings);
        plan_.runs.push_back({add_job(subject, *config, settings)});
      } catch (const InputError& error) {
        if (!request_.skip_invalid && !varies_every_key()) throw InvalidPoint(error, space.describe(point));
        plan_.runs.push_back({std::nullopt, error.what()});
      }
    }
  }

  size_t add_job(u32 subject, const Config& config, const Settings& settings) {
    Job job = subjects_[subject]->prepare(config, settings.params);
    job.key = fingerprint(std::vector{common_key_, config_text(config, false), job.key});
    job.subject = subject;
    const auto [place, is_new] = job_of_key_.emplace(job.key, plan_.batch.jobs.size());
    if (!is_new) return place->second;
    std::vector<std::string> flags = request_.simulation_flags;
    flags.push_back("--gpu=" + gpu_argument(settings.gpu));
    for (const std::string& text : settings.overrides) flags.push_back("--set=" + text);
    job.arguments.insert(job.arguments.begin() + 1, flags.begin(), flags.end());
    plan_.batch.jobs.push_back(std::move(job));
    return place->second;
  }

  // What a job is given as --gpu.
  std::string gpu_argument(const std::string& gpu) {
    if (find_builtin_config(gpu) != nullptr) return gpu;
    std::string& path = copy_of_gpu_[gpu];
    if (path.empty()) {
      const std::string text = config_text(gpus_.at(gpu));
      path = fmt::format("{}/gpus/{}.yaml", plan_.batch.out_folder, fingerprint({&text, 1}));
      plan_.config_copies[path] = text;
    }
    return path;
  }

  const SweepRequest& request_;
  InputFiles files_;
  std::vector<std::unique_ptr<Subject>> subjects_;
  std::string common_key_;
  std::map<std::string, Config> gpus_;
  std::map<std::string, std::string> copy_of_gpu_;
  std::map<std::string, size_t> job_of_key_;
  std::set<size_t> axes_usual_at_baseline_;  // only when they are varied one at a time
  SweepPlan plan_;
};

}  // namespace

SweepPlan plan_sweep(const SweepRequest& request, const std::string& executable, const std::string& out_folder) {
  return Planner(request, executable, out_folder).plan();
}

}  // namespace warpsim
