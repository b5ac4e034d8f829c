#include "cli/daemon_report.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/json_text.h"
#include "cli/report.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

namespace v1 = tercet::v1;

constexpr std::size_t most_listed_bytes = 4000;

template <class Field>
Json list_of(const Field& field) {
  return std::vector(field.begin(), field.end());
}

std::string cell_text(const Json& value) {
  if (value.is_null()) return "-";
  if (!value.is_array())
    return printable(value.is_string() ? value.get<std::string>() : value.dump());
  std::vector<std::string> items;
  for (const Json& item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return printable(fmt::format("{}", fmt::join(items, ", ")));
}

// The same records as JSON under `name`, or as a table of some of their keys.
std::string listing(const std::string& name, const Json& records,
                    const std::vector<std::string>& keys, bool json) {
  if (json) return dump({{name, records}});
  if (records.empty()) return fmt::format("No {}.\n", name);
  std::vector<std::vector<std::string>> rows{keys};
  std::vector<std::size_t> widths(keys.size());
  for (const Json& record : records) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::string& key : keys) row.push_back(cell_text(record.value(key, Json())));
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:{}}", row[i], std::max<std::size_t>(widths[i], 1));
    text += '\n';
  }
  return text;
}

Json job_json(const v1::Job& job) {
  constexpr std::array states{"waiting", "finishing", "done", "failed", "cancelled"};
  Json json{{"job", job.id()},
            {"client", job.client()},
            {"submitted", time_text(job.submitted())},
            {"state", job.running() ? "running" : states.at(job.state())},
            {"title", job.title()},
            {"note", with_flags(job.has_failure() ? job.failure().message() : job.note())},
            {"progress", job.state() == v1::Job::DONE ? 1 : job.fraction()},
            {"memory", job.memory()},
            {"digest", job.digest()}};
  if (!job.detail().empty()) json["detail"] = with_flags(job.detail());
  return json;
}

std::string milliseconds(const std::optional<double>& seconds) {
  return seconds ? fmt::format("{:.1f} ms", 1000 * *seconds) : "no answer";
}

}  // namespace

std::string status_report(const std::vector<daemon::PartyStatus>& parties, bool json) {
  Json all = Json::array();
  std::string text;
  for (std::size_t i = 0; i < parties.size(); ++i) {
    const daemon::PartyStatus& party = parties[i];
    Json& record = all.emplace_back(Json{{"name", party.name},
                                         {"address", party.address},
                                         {"ready", party.ready},
                                         {"problems", party.problems}});
    std::vector<std::string> lines{
        fmt::format("{} at {}", party.ready ? "ready" : "NOT READY", party.address)};
    if (party.round_trip) record["round_trip_seconds"] = *party.round_trip;
    if (party.link_round_trip) record["link_round_trip_seconds"] = *party.link_round_trip;
    if (party.expires) {
      record["certificate_expires"] = time_text(*party.expires);
      record["release"] = party.release;
      lines.push_back(
          fmt::format("round trip from here: {}; from it to {}: {}", milliseconds(party.round_trip),
                      parties[(i + 1) % parties.size()].name, milliseconds(party.link_round_trip)));
      lines.push_back(fmt::format("release {}; certificate until {}", printable(party.release),
                                  time_text(*party.expires).substr(0, 10)));
    }
    for (const std::string& problem : party.problems) lines.push_back(printable(problem));
    text += entry(describe_party(static_cast<int>(i), party.name), lines);
  }
  return json ? dump({{"parties", all}}) : text;
}

std::string sources_report(const Answers& answers, bool json) {
  constexpr std::array kinds{"file", "upload", "model"};
  std::map<std::string, Json> by_name;
  for (const auto& [party, answer] : answers) {
    for (const v1::Source& source : answer.sources()) {
      const auto owner = answer.owners().find(source.name());
      by_name.emplace(
          source.name(),
          Json{{"name", source.name()},
               {"kind", kinds.at(source.kind())},
               {"version", source.version()},
               {"author", owner == answer.owners().end() ? source.author() : owner->second},
               {"shape", list_of(source.shape())},
               {"columns", list_of(source.columns())}});
    }
  }
  Json records = Json::array();
  for (const auto& [name, record] : by_name) records.push_back(record);
  return listing("datasets", records, {"name", "kind", "version", "author", "shape", "columns"},
                 json);
}

// Of the parties' records of one job, one that is not done says the most.
std::string jobs_report(const Answers& answers, bool json) {
  Json records = Json::array();
  std::map<std::string, std::size_t> positions;
  for (const auto& [party, answer] : answers) {
    for (const v1::Job& job : answer.jobs()) {
      const auto [position, is_new] = positions.emplace(job.id(), records.size());
      if (is_new || records[position->second]["state"] == "done" || !job.detail().empty())
        records[position->second] = job_json(job);
    }
  }
  for (Json& record : records) {
    if (json) break;
    for (const char* key : {"note", "detail"}) {
      const std::string more = record.value(key, "");
      if (!more.empty()) record["title"] = fmt::format("{} ({})", record.value("title", ""), more);
    }
  }
  return listing("jobs", records, {"job", "client", "submitted", "state", "title"}, json);
}

std::string explain_report(const v1::Answer& answer, bool full, bool json) {
  const v1::Job& job = answer.jobs(0);
  if (json) {
    Json record = job_json(job);
    record["account"] = list_of(answer.lines());
    record["ops"] = list_of(answer.listing());
    return dump(record);
  }
  std::string text =
      printable(fmt::format("The client '{}' asks for a job that {}.", job.client(), job.title())) +
      "\n\n";
  for (const std::string& line : answer.lines()) text += printable(line) + '\n';
  std::string ops;
  for (const std::string& line : answer.listing()) ops += printable(line) + '\n';
  if (!full && ops.size() > most_listed_bytes) {
    text += "\nNames are the client's own, and prove nothing: --full lists every op.\n";
  } else if (!ops.empty()) {
    text += '\n' + ops;
  }
  return text + '\n' + entry("Memory", {"about " + format_bytes(job.memory())}) +
         entry("Digest", {printable(job.digest())});
}

std::string grants_report(const Answers& answers, bool json) {
  Json records = Json::array();
  for (const auto& [party, answer] : answers) {
    for (const v1::Grant& grant : answer.grants()) {
      records.push_back(
          {{"party", party.number()},
           {"job", grant.job()},
           {"client", grant.client()},
           {"kind", grant.standing() ? "standing" : "one-off"},
           {"revoked", grant.revoked()},
           {"runs_left",
            grant.revoked() ? 0 : std::max<std::int64_t>(grant.runs() - grant.spent(), 0)},
           {"expires", grant.expires() == 0 ? Json() : Json(time_text(grant.expires()))},
           {"min_group", grant.standing() ? Json(grant.min_group()) : Json()},
           {"title", grant.title()},
           {"note", grant.note()}});
      if (!json && !grant.note().empty())
        records.back()["title"] = fmt::format("{} (ended: {})", grant.title(), grant.note());
    }
  }
  return listing("approvals", records,
                 {"party", "job", "client", "kind", "revoked", "runs_left", "expires", "title"},
                 json);
}

std::string audit_report(const Answers& answers, bool json) {
  Json records = Json::array();
  for (const auto& [party, answer] : answers) {
    for (const v1::AuditEntry& entry : answer.audit()) {
      records.push_back({{"party", party.number()},
                         {"number", entry.number()},
                         {"time", time_text(entry.time())},
                         {"who", entry.who()},
                         {"event", entry.event()},
                         {"job", entry.job()},
                         {"detail", entry.detail()}});
    }
  }
  return listing("entries", records, {"party", "number", "time", "who", "event", "job", "detail"},
                 json);
}

}  // namespace mpc::cli
