#include <fmt/format.h>
#include <unistd.h>

#include "bench/measure.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "mpc/network/link_kind.h"

namespace mpc::cli {
namespace {

BenchResults measure_all(const std::vector<bench::Case>& cases, bench::Network network,
                         LinkKind link) {
  ProgressBar bar;
  BenchResults results;
  for (const bench::Case& chosen : cases) {
    bar.show(chosen.workload.name,
             static_cast<double>(results.size()) / static_cast<double>(cases.size()));
    results.emplace_back(chosen, bench::measure(chosen, network, link));
  }
  return results;
}

std::string table(const Terminal& terminal, const BenchResults& results, LinkKind link) {
  constexpr const char* row = "{:<10} {:>10} {:>10} {:>10} {:>8} {:>10}  {}";
  std::string text = styled(
      terminal, Style::bold,
      fmt::format(row, "workload", "size", "seconds", "sent", "rounds", "max error", "link"));
  for (const auto& [chosen, measurement] : results) {
    const Cost& cost = measurement.cost;
    text += '\n' + fmt::format(row, chosen.workload.name, format_count(chosen.size),
                               fmt::format("{:.4f}", cost.seconds), format_bytes(cost.bytes),
                               format_count(cost.rounds),
                               fmt::format("{:.2g}", measurement.max_error), name_of(link));
  }
  return text + '\n';
}

}  // namespace

void run_bench(const BenchArguments& arguments) {
  const auto network = arguments.wide_area ? bench::Network::wide_area : bench::Network::loopback;
  const LinkKind link = parse_link_kind(arguments.link);
  const BenchResults results =
      measure_all(bench::select(arguments.names, arguments.size, network), network, link);
  write_result(arguments.json ? bench_json(results, link)
                              : table(detect_terminal(STDOUT_FILENO), results, link));
}

}  // namespace mpc::cli
