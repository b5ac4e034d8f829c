#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mpc/core/kernels/workers.h"
#include "mpc/core/random_stream.h"
#include "mpc/engine/neighbours.h"
#include "mpc/engine/parties.h"
#include "mpc/io/shares/share_file.h"
#include "mpc/network/transport.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"

namespace mpc {

struct EngineOptions {
  /// Where this party's contributions to each run's keys come from. Only simulations change it.
  std::unique_ptr<RandomStream> entropy = aes_stream(random_key());
  /// Turns a run's key into its stream. Tests wrap the stream to watch it or to bend it.
  std::function<std::unique_ptr<RandomStream>(const StreamKey&)> open_stream = aes_stream;
  /// Tests keep a hold on it, to see how much memory a run takes.
  std::shared_ptr<BufferPool> pool = std::make_shared<BufferPool>();
  /// Changes no result. The default suits three parties on one host.
  int threads = threads_for(3);
  /// The parties with which this one shares the memory of its host.
  Neighbours neighbours{};
  /// Seals this party's share files. Without one they are not encrypted.
  KeyReader store_key{};
  /// The same at all three parties.
  const ProtocolSuite* suite = &semi_honest_suite();
};

/// What one party holds of a tensor.
struct Held {
  Type type;
  StoredValue value;
};

/// One party: its inputs, its shares of every state, and its plans. One thread uses it at a time.
class Engine {
 public:
  explicit Engine(Party self, EngineOptions options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Reads, checks and keeps the values of an input that this party owns, or of a public one.
  void feed(const Feed& feed);

  /// Takes this party's shares of an input that was split elsewhere. All three must do so.
  void feed_shares(const std::string& name, const Type& type, Party owner, Replicated<u64> shares);

  /// Every state that has a value, and the way to give one a value from outside.
  std::map<std::string, Held> states() const;
  void set_state(const std::string& name, const Held& held);
  /// Removes a state that has a value.
  Held take_state(const std::string& name);
  /// The bytes of its states and inputs.
  std::int64_t memory() const;

  /// Runs in step with the other two engines. A refusal that all three reach alike
  /// (other programs, an input not fed, a value that does not fit, too little memory) leaves
  /// `transport` usable. Any other failure aborts it. Neither changes a state.
  RunReport run(Transport& transport, const RunRequest& request);

  /// Saves or loads in step with the other two, as `Parties::checkpoint` does. A failure with a
  /// party's file leaves `transport` usable, and no failure changes a state.
  std::optional<Metadata> checkpoint(Transport& transport, const CheckpointRequest& request);

  /// Returns the owner's public `numbers` at all three parties, as `Parties::publish` does.
  std::vector<std::int64_t> publish(Transport& transport, const std::string& call, Party owner,
                                    const std::vector<std::int64_t>& numbers);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc
