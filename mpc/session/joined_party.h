#pragma once

#include <memory>
#include <utility>

#include "mpc/engine/engine.h"
#include "mpc/engine/parties.h"

namespace mpc {

/// This process as one party, with the other two behind a transport.
class JoinedParty final : public Parties {
 public:
  explicit JoinedParty(std::unique_ptr<Transport> transport, EngineOptions options = {})
      : transport_(std::move(transport)), engine_(transport_->self(), std::move(options)) {}

  std::optional<Party> self() const override { return transport_->self(); }
  TableInfo inspect(Party /*owner*/, const std::string& path, const CsvFormat& format) override {
    return inspect_table(path, format);
  }
  void feed(Party /*party*/, const Feed& feed) override { engine_.feed(feed); }
  std::vector<RunReport> run(const RunRequest& request) override {
    return {engine_.run(*transport_, request)};
  }
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    return engine_.checkpoint(*transport_, request);
  }
  std::vector<std::int64_t> publish(const std::string& call, Party owner,
                                    std::vector<std::int64_t> numbers) override {
    return engine_.publish(*transport_, call, owner, numbers);
  }

 private:
  std::unique_ptr<Transport> transport_;
  Engine engine_;
};

}  // namespace mpc
