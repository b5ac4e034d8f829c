#include <fmt/format.h>

#include "daemon/datasets/ownership.h"
#include "daemon/datasets/uploads.h"
#include "daemon/jobs/kinds/kinds.h"

namespace mpc::daemon {
namespace {

class StoringJob final : public JobKind {
 public:
  void require_role(const Caller& caller, const PartyConfig& config) const override {
    caller.require(ClientRole::owner, "upload", config);
  }

  Review review(const v1::Work& work, const std::string& /*client*/,
                const analytics::PartyNames& /*names*/, bool /*with_listing*/) const override {
    return {.title = fmt::format("stores '{}' as shares", work.store().name())};
  }

  void check(const Submission& submission) const override {
    check_upload(submission.request.work().store(), submission.request.shares());
  }

  bool computes() const override { return false; }

  void stage(const Submission& submission) const override {
    const std::string& client = submission.caller.name;
    v1::Source source = submission.request.work().store();
    require_plain_name(source.name(), "a dataset");
    source.set_kind(v1::Source::UPLOAD);
    source.set_name(client + ":" + source.name());
    source.set_version(submission.request.id());
    source.set_author(client);
    require_own_names({source.name()}, client, submission.store);
    submission.store.catalog.stage(source, submission.request.shares());
  }
};

class RemovalJob final : public JobKind {
 public:
  // Whose it is decides, and `stage` finds that out.
  void require_role(const Caller& /*caller*/, const PartyConfig& /*config*/) const override {}

  Review review(const v1::Work& work, const std::string& /*client*/,
                const analytics::PartyNames& /*names*/, bool /*with_listing*/) const override {
    return {.title = fmt::format("removes '{}'", work.remove().name())};
  }

  bool computes() const override { return false; }
  bool frees_space() const override { return true; }

  void stage(const Submission& submission) const override {
    const Caller& caller = submission.caller;
    const std::string& name = submission.request.work().remove().name();
    const std::optional<Catalog::Entry> entry = submission.store.catalog.find(name);
    if (!entry) return;  // This party may have lost what the others are to delete.
    const std::string owner = owner_of(entry->source, submission.store);
    const bool is_abandoned = !find_client(submission.config, owner);
    if (owner != caller.name && !(is_abandoned && caller.is(ClientRole::party_operator))) {
      throw PolicyError(fmt::format(
          "'{}' is removed only by '{}', who made it{}", name, owner,
          is_abandoned ? ", or by a client that is an operator at all three parties" : ""));
    }
    submission.store.catalog.stage_removal(submission.request.id(), name);
  }
};

}  // namespace

const JobKind& storing_job() {
  static const StoringJob kind;
  return kind;
}

const JobKind& removal_job() {
  static const RemovalJob kind;
  return kind;
}

}  // namespace mpc::daemon
