#include "mpc/engine/memory_room.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>
#include <string_view>

#include "mpc/engine/inputs.h"
#include "mpc/graph/op_def.h"
#include "mpc/planner/schedule.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t unlimited_memory = std::int64_t{1} << 62;

// The number after `key` at the start of a line, or with no key the file's first.
std::optional<std::int64_t> number_in(const fs::path& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::int64_t number = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) {
      return number;
    }
  }
  return std::nullopt;
}

// What one version of control groups calls things.
struct GroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* active_cache;
  const char* inactive_cache;
};
constexpr GroupFiles groups_v1{"sys/fs/cgroup/memory", "memory.limit_in_bytes",
                               "memory.usage_in_bytes", "total_active_file ",
                               "total_inactive_file "};
constexpr GroupFiles groups_v2{"sys/fs/cgroup", "memory.max", "memory.current", "active_file ",
                               "inactive_file "};

// The limits of a group's ancestors bind it too. A container sees its own group as the top one.
std::int64_t free_in_group(const fs::path& root, const GroupFiles& files, fs::path group) {
  std::int64_t least = unlimited_memory;
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    if (const auto limit = number_in(folder / files.limit); limit && *limit < unlimited_memory) {
      // The kernel drops cached files before it kills.
      const std::int64_t cache =
          number_in(folder / "memory.stat", files.active_cache).value_or(0) +
          number_in(folder / "memory.stat", files.inactive_cache).value_or(0);
      least = std::min(least, *limit - number_in(folder / files.usage).value_or(0) + cache);
    }
    if (group.empty()) return least;
  }
}

// Some of these inputs may have yet to be shared.
std::int64_t memory_of_sources(const Graph& graph) {
  std::map<std::pair<Source, std::string_view>, std::int64_t> sources;
  for (const Tensor& tensor : graph.nodes()) {
    const Source source = tensor.node()->op->source;
    if (source != Source::input && source != Source::state) continue;
    sources[{source, tensor.name()}] = memory_of(tensor.type());
  }
  std::int64_t bytes = 0;
  for (const auto& [name, size] : sources) bytes += size;
  return bytes;
}

}  // namespace

std::int64_t free_memory(const fs::path& root) {
  std::int64_t least = unlimited_memory;
  if (const auto available = number_in(root / "proc/meminfo", "MemAvailable:")) {
    least = 1024 * (*available + number_in(root / "proc/meminfo", "SwapFree:").value_or(0));
  }
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool is_v1 = fmt::format(",{},", controllers).find(",memory,") != std::string::npos;
    if (!is_v1 && !controllers.empty()) continue;
    least = std::min(
        least, free_in_group(root, is_v1 ? groups_v1 : groups_v2, fs::path(path).relative_path()));
  }
  return std::max<std::int64_t>(least, 0);
}

std::int64_t memory_room(const Neighbours& neighbours) {
  const std::int64_t held = 1024 * number_in("/proc/self/status", "RssAnon:").value_or(0);
  std::int64_t room = free_memory() / neighbours.on_host + held / neighbours.in_process;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= unlimited_memory) continue;
    room = std::min(room, static_cast<std::int64_t>(limit.rlim_cur) / neighbours.in_process);
  }
  return room;
}

std::optional<std::int64_t> excess_need(const Graph& graph, const Plan& plan, std::int64_t holds,
                                        const Neighbours& neighbours, std::size_t in_flight) {
  double values = 0;
  for (const Step& step : plan.steps) values += static_cast<double>(memory_for(step.result));
  if (values < negligible_memory) return std::nullopt;
  // A forecast tries each protocol out, so it is made only for a run that could come near the room.
  // The factor leaves space for the protocols' scratch.
  const double most = 32 * values;
  const std::int64_t room = memory_room(neighbours);
  if (most + static_cast<double>(holds) < static_cast<double>(room)) return std::nullopt;

  const Schedule schedule = schedule_of(plan, graph.limits(), in_flight);
  const std::int64_t need = std::max(holds, memory_of_sources(graph)) +
                            peak_memory(plan, schedule) + link_memory(schedule);
  return need > room ? std::optional(need) : std::nullopt;
}

std::string memory_text(std::int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e9 ? fmt::format("{:.0f} MB", size / 1e6) : fmt::format("{:.1f} GB", size / 1e9);
}

}  // namespace mpc
