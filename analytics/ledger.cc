#include "analytics/ledger.h"

#include <algorithm>

#include "analytics/precision.h"
#include "mpc/runtime/inspect/explain.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

namespace mpc::analytics {
namespace {

void add_once(std::vector<std::string>& list, const std::string& entry) {
  if (std::ranges::find(list, entry) == list.end()) list.push_back(entry);
}

}  // namespace

void Ledger::note_public(const std::string& fact) { add_once(disclosures_.everyone, fact); }

Results Ledger::run(const Program& program) {
  for (const Explanation::Opening& opening : explain_openings(program)) {
    if (opening.what != Explanation::Opening::What::output) {
      note_public(opening.name);
      continue;
    }
    if (opening.to.empty()) add_once(disclosures_.caller, opening.name);
    for (const Party party : opening.to) {
      add_once(disclosures_.parties.at(static_cast<std::size_t>(party.number())), opening.name);
    }
  }
  return session_->run(program);
}

Cost Ledger::cost() const {
  const Cost now = session_->cost();
  return {now.seconds - before_.seconds, now.bytes - before_.bytes, now.rounds - before_.rounds};
}

Tensor Ledger::store(const std::string& name, const Tensor& value, int fraction_bits) {
  const Tensor stored = state(name, broadcast_to(constant(0.0), value.shape()),
                              {.fraction_bits = fraction_bits, .anonymous = true});
  run(Program(name).update(stored, value));
  return bounded_by_construction(stored);
}

}  // namespace mpc::analytics
