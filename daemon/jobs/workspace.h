#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "daemon/server/services.h"
#include "mpc/engine/engine.h"
#include "mpc/session/inspect/explain_graph.h"

namespace mpc::daemon {

/// A model on its way to the store.
struct SavedModel {
  v1::Source source;
  v1::Bundle shares;
};

/// One party's engine for one job or session, whose inputs and models come from the store. All
/// three make the same calls, and a refusal at one is thrown at all.
class Workspace {
 public:
  /// `tell_operator` gets what only this party may know of a refused file.
  Workspace(const Services& services, std::unique_ptr<Transport> links, Budget::Claim& claim,
            std::function<void(const std::string&)> tell_operator);

  Transport& links() const { return *links_; }
  Engine& engine() { return engine_; }

  /// Feeds a secret input from a dataset, or with a client's shares.
  void feed(Party owner, const Feed& feed, const v1::Source& dataset);
  void feed_shares(Party owner, const Feed& feed);
  /// Gives `read` the files of this party's datasets, which must be as they were registered. Needs
  /// no message.
  void read_own_files(const std::vector<v1::Source>& datasets,
                      const std::function<void(std::vector<File>)>& read);
  /// The cells of a column if the dataset is this party's own file, and otherwise none.
  std::vector<std::string> own_texts(const v1::Source& dataset, const std::string& column);
  /// Needs no message: the next run compares the values.
  void feed_public(const Feed& feed);
  void load(const CheckpointRequest& request, const v1::Source& model);
  /// Needs no message, and stores nothing.
  SavedModel model_of(const CheckpointRequest& request, const std::string& job,
                      const std::string& client) const;

  /// Checks the inputs of a run, and sets its memory aside. For use within `in_step`.
  void admit(const Graph& graph);
  const CostForecast& forecast(const Graph& graph);
  RunReport run(const RunRequest& request);

 private:
  void reserve(std::int64_t more);
  File unchanged_file(const v1::Source& dataset);

  const Services& services_;
  std::unique_ptr<Transport> links_;
  Budget::Claim& claim_;
  std::function<void(const std::string&)> tell_operator_;
  Engine engine_;
  /// Only the owner's engine knows these, and the others must not take a client's word for them.
  std::map<std::string, std::pair<Type, Party>> secret_inputs_;
  std::map<Digest, CostForecast> forecasts_;
};

}  // namespace mpc::daemon
