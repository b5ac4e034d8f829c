#include "daemon/rounds/collector.h"

#include <algorithm>
#include <set>
#include <thread>

#include "daemon/jobs/exchange.h"
#include "federated/contributor/contribution.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;
using Upload = RoundTable::Upload;

constexpr std::int64_t page_of_uploads = 512;

// Each party lists each upload once. By the time the last of them does, all three hold it.
class Collector {
 public:
  Collector(Transport& links, RoundTable& table, federated::Round& round,
            const Collection& collection)
      : links_(links),
        table_(table),
        round_(round),
        collection_(collection),
        job_(collection.job) {}

  void run() {
    for (auto pause = 20ms;;) {
      const bool closed = closing_;
      const std::vector<Upload> arrivals = list_arrivals();
      if (arrivals.empty() && closed) break;
      if (!arrivals.empty()) take(held_by_all(arrivals));
      if (is_enough(round_.waiting())) round_.flush();
      closing_ = closing_ || is_enough(0);
      pause = arrivals.empty() ? std::min(pause + 10ms, 200ms) : 20ms;
      if (!closing_ && std::ssize(arrivals) < page_of_uploads) std::this_thread::sleep_for(pause);
    }
    round_.flush();
  }

 private:
  bool is_enough(std::int64_t more) const {
    return round_.valid() + more >= collection_.target ||
           round_.valid() + round_.dropped() + more >= collection_.most;
  }

  // A party closes before it lists, so whatever it has acknowledged is in one of its lists.
  std::vector<Upload> list_arrivals() {
    const auto lists = in_step(links_, "list new uploads", [&](v1::StepReport& own) {
      collection_.on_step();
      if (closing_) table_.advance(job_, RoundTable::State::closed);
      if (!takes_uploads(table_.of_job(job_).value_or(RoundTable::Round()))) own.add_numbers(1);
      for (const Upload& upload : table_.arrivals(job_, cursor_, page_of_uploads)) {
        own.add_texts(upload.contributor);
        own.add_texts(upload.digest);
      }
    });
    std::vector<Upload> arrivals;
    std::set<Upload> seen;
    for (const v1::StepReport& list : lists) {
      closing_ = closing_ || !list.numbers().empty();
      for (int i = 0; i + 1 < list.texts_size(); i += 2) {
        const Upload upload{list.texts(i), list.texts(i + 1)};
        if (seen.insert(upload).second) arrivals.push_back(upload);
      }
    }
    return arrivals;
  }

  std::vector<Upload> held_by_all(const std::vector<Upload>& arrivals) {
    const auto answers = in_step(links_, "say which uploads it holds", [&](v1::StepReport& own) {
      for (const Upload& upload : arrivals) own.add_numbers(table_.can_take(job_, upload) ? 1 : 0);
    });
    std::vector<Upload> held;
    std::set<std::string> contributors;
    for (int i = 0; i < std::ssize(arrivals); ++i) {
      const auto holds = [i](const v1::StepReport& answer) {
        return i < answer.numbers_size() && answer.numbers(i) == 1;
      };
      if (std::ranges::all_of(answers, holds) &&
          contributors.insert(arrivals[i].contributor).second)
        held.push_back(arrivals[i]);
    }
    return held;
  }

  void take(const std::vector<Upload>& uploads) {
    table_.mark_taken(job_, uploads);
    for (const Upload& upload : uploads) {
      round_.add([&](Party, std::span<std::int64_t> into) {
        federated::expand_part(table_.part(job_, upload), into);
      });
    }
  }

  Transport& links_;
  RoundTable& table_;
  federated::Round& round_;
  const Collection& collection_;
  const std::string& job_;
  std::int64_t cursor_ = 0;
  bool closing_ = false;
};

}  // namespace

void collect(Transport& links, RoundTable& table, federated::Round& round,
             const Collection& collection) {
  table.unmark_all(collection.job);
  Collector(links, table, round, collection).run();
}

}  // namespace mpc::daemon
