#include <memory>

#include "mpc/session/inspect/interpreter.h"
#include "mpc/session/session_impl.h"
#include "mpc/session/simulation.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// One interpreter in the place of three parties.
class NoParties final : public Parties {
 public:
  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party /*owner*/, const std::string& path, const CsvFormat& format) override {
    return inspect_table(path, format);
  }
  void feed(Party party, const Feed& feed) override { interpreter_.feed(party, feed); }
  std::vector<RunReport> run(const RunRequest& request) override {
    interpreter_.release(request.release);
    return {interpreter_.run(request)};
  }
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    throw InputError("a cleartext session has no shares, so it cannot use the checkpoint " +
                     request.folder +
                     ": use Session::simulate, or reveal_safetensors and read_safetensors");
  }

 private:
  Interpreter interpreter_;
};

}  // namespace

Session Session::cleartext(const CleartextOptions& options) {
  return Session(
      std::make_unique<Impl>(std::make_unique<NoParties>(), simulated_draws(options.seed)));
}

}  // namespace mpc
