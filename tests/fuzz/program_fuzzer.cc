// Does with a program what a daemon does. Any exception but an mpc::Error ends the run.
#include "fuzz/fuzzing.h"
#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "mpc/planner/planner.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "mpc/session/inspect/explain_graph.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

// A daemon's, but with less patience.
constexpr GraphLimits limits = [] {
  GraphLimits lower = daemon_graph_limits;
  lower.nodes = 32;
  lower.steps = 2000;
  lower.estimated = 1 << 15;
  return lower;
}();

void check_secrecy(const Graph& graph) {
  for (const Tensor& tensor : graph.nodes()) {
    for (const Tensor& operand : tensor.node()->inputs) {
      require(tensor.type().secret || !operand.type().secret, "what depends on a secret is secret");
    }
  }
}

void check_openings(const Plan& plan) {
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    const Step& step = plan.steps[slot];
    const bool listed = slot == plan.verdict || std::ranges::count(plan.outputs, slot) > 0;
    require(listed || step.result.form != Form::opened, "only outputs and the verdict are opened");
    for (const Slot input : step.inputs) {
      require(step.phase != Phase::clear || plan.steps[input].phase == Phase::clear,
              "a step in the clear reads no shares");
    }
  }
}

bool is_small(const Plan& plan) {
  std::size_t work = 0;
  for (const Step& step : plan.steps) work += step.protocol ? step.result.size + 64 : 0;
  return work < 512;
}

void admit(std::string_view input) {
  try {
    const std::shared_ptr<const Graph> graph = parse_graph(input, builtin_ops(), limits);
    check_secrecy(*graph);
    const Plan fast = make_plan(*graph, semi_honest_suite(), Strategy::fast);
    check_openings(fast);
    if (fast.guarded) check_openings(make_plan(*graph, semi_honest_suite(), Strategy::exact));
    if (!is_small(fast)) return;
    const Explanation explanation = explain(*graph);
    require(explanation.openings.size() >= fast.outputs.size() + (fast.verdict ? 1 : 0),
            "every opening is listed");
    require(explanation.fast.peak_memory > 0 && explanation.fast.bytes > 0, "no cost overflows");
    to_string(explanation);
  } catch (const Error& error) {
    require(!mentions(error.what(), "bug in Tercet"), error.what());
  }
}

}  // namespace
}  // namespace mpc::testing

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mpc::testing::admit(mpc::testing::as_text(data, size));
  return 0;
}
