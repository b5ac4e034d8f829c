#include "analytics/disclosure_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "analytics/precision.h"
#include "mpc/session/inspect/explain.h"
#include "mpc/session/session_impl.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

namespace mpc {
namespace {

void add_once(std::vector<std::string>& list, const std::string& entry) {
  if (std::ranges::find(list, entry) == list.end()) list.push_back(entry);
}

}  // namespace

void Disclosures::add(const std::string& name, const std::vector<Party>& to) {
  if (to.size() == all_parties.size()) {
    add_once(everyone, name);
    return;
  }
  if (to.empty()) add_once(caller, name);
  for (const Party party : to) add_once(parties.at(static_cast<std::size_t>(party.number())), name);
}

}  // namespace mpc

namespace mpc::analytics {

double number_if_opened(const Results& results, const std::string& name) {
  return results.has(name) ? results.at(name).item() : std::numeric_limits<double>::quiet_NaN();
}

void DisclosureLog::record(const std::string& name, const std::vector<Party>& to) {
  if (approved_) {
    Disclosures needed = *approved_;
    needed.add(name, to);
    if (needed != *approved_) {
      throw PolicyError(fmt::format(
          "the job would disclose '{}' beyond what was approved; please report this as a bug",
          name));
    }
  }
  disclosures_.add(name, to);
}

void DisclosureLog::note_public(const std::string& fact) { record(fact, to_everyone().to); }

void DisclosureLog::note_passed_on(const std::string& fact) {
  if (in_job()) record(fact, {});
}

bool DisclosureLog::announce(const std::string& fact, Party owner, bool holds) {
  note_public(fact);
  return session_->impl().publish("a recipe", owner, holds ? 1 : 0) != 0;
}

Results DisclosureLog::run(const Program& program) { return routine(program)(); }

std::function<Results()> DisclosureLog::routine(const Program& program) {
  for (const Explanation::Opening& opening : explain_openings(program)) {
    record(opening.name, opening.to);
  }
  return [session = session_, program] {
    Results results = session->run(program);
    for (const Output& output : program.outputs()) {
      if (output.to.size() < all_parties.size() || results.has(output.name)) continue;
      throw PolicyError(fmt::format(
          "'{}' went to the parties, and not to this client, which needs it to go on; on daemons, "
          "submit the command of the same name",
          output.name));
    }
    return results;
  };
}

Cost DisclosureLog::cost() const {
  const Cost now = session_->cost();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  return {elapsed.count(), now.bytes - before_.bytes, now.rounds - before_.rounds};
}

Tensor DisclosureLog::keep(const std::string& name, const Tensor& value, int fraction_bits) {
  const Tensor kept = blank_state(name, value.shape(), value.type().kind, fraction_bits);
  run(Program(name).update(kept, value));
  return kept;
}

std::vector<Tensor> DisclosureLog::keep_all(const std::string& name,
                                            const std::vector<Tensor>& values) {
  Program program(name);
  std::vector<Tensor> kept;
  for (const Tensor& value : values) {
    kept.push_back(blank_state(name, value.shape(), value.type().kind, value.type().fraction_bits));
    program.update(kept.back(), value);
  }
  run(program);
  return kept;
}

Tensor column_of(const Tensor& matrix, std::int64_t column) {
  return reshape(slice(matrix, {.axis = 1, .start = column, .stop = column + 1}), {-1});
}

Tensor DisclosureLog::store(const std::string& name, const Tensor& value, int fraction_bits) {
  return bounded_by_construction(keep(name, value, fraction_bits));
}

Tensor blank_state(const std::string& name, const Shape& shape, Kind kind, int fraction_bits) {
  if (kind == Kind::real) {
    return state(name, broadcast_to(constant(0.0), shape),
                 {.fraction_bits = fraction_bits, .anonymous = true});
  }
  const Tensor zero = kind == Kind::bit ? to_bit(constant(0)) : constant(0);
  return state(name, broadcast_to(zero, shape), {.anonymous = true});
}

void BatchLoop::run(const std::function<void(const Results&)>& use) {
  for (const Batch& batch : batches_) {
    std::function<Results()>& routine = routines_[batch.size()];
    if (!routine) routine = disclosure_log_->routine(build_(batch));
    use(routine());
  }
}

}  // namespace mpc::analytics
