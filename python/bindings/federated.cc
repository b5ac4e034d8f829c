// Federated computations and contributors.
#include "bindings/bindings.h"
#include "bindings/blocking.h"

namespace mpc::python {
namespace {

using namespace nb::literals;
using Weights = std::vector<std::pair<std::string, float>>;

void bind_markers(nb::module_& module) {
  nb::enum_<Rows>(module, "Rows")
      .value("exactly", Rows::exactly)
      .value("at_most", Rows::at_most)
      .value("first", Rows::first);
  module.def(
      "contributor_input",
      [](const std::string& name, const Ints& shape, const Bounds& bounds, Kind kind, Rows rows,
         const Texts& columns, double scale, const std::optional<Dictionary>& dictionary,
         int bits) {
        return contributor_input(name, shape,
                                 {bounds, kind, rows, columns, scale, dictionary, bits});
      },
      "name"_a, "shape"_a, "bounds"_a, "kind"_a, "rows"_a, "columns"_a, "scale"_a,
      "dictionary"_a.none(), "fraction_bits"_a);
  module.def("rows_present", rows_present);
  module.def("contributor_count", contributor_count);
  module.def(
      "federated_sum",
      [](const Tensor& x, const Bounds& bounds, std::optional<double> norm, bool is_one_hot) {
        return federated_sum(x, {bounds, norm, is_one_hot});
      },
      "x"_a, "bounds"_a, "clip_norm"_a.none(), "one_hot"_a);
}

void bind_computation(nb::module_& module) {
  nb::class_<RoundOptions>(module, "RoundOptions")
      .def(
          "__init__",
          [](RoundOptions* options, const std::vector<ContributorData>& contributors,
             const std::vector<std::pair<int, ContributorData>>& streams,
             const std::string& population, std::int64_t seconds,
             std::optional<std::int64_t> target) {
            RoundOptions made{contributors, {}, population, std::chrono::seconds(seconds), target};
            for (const auto& [owner, data] : streams) made.streams.push_back({owner, data});
            new (options) RoundOptions(std::move(made));
          },
          "contributors"_a, "streams"_a, "population"_a, "seconds"_a, "target"_a.none());
  using Computation = FederatedComputation;
  nb::class_<Computation>(module, "FederatedComputation")
      .def(
          "__init__",
          [](Computation* self, const std::string& name, const Program& round, std::int64_t least,
             std::int64_t most, const StateDict& broadcast,
             std::optional<std::pair<double, double>> privacy) {
            FederatedOptions options{least, most, broadcast};
            if (privacy) options.privacy = {privacy->first, privacy->second};
            new (self) Computation(name, round, options);
          },
          "name"_a, "round"_a, "least"_a, "most"_a, "broadcast"_a, "privacy"_a.none())
      .def("signature", [](const Computation& self) { return to_string(self.type_signature()); })
      .def("map_reduce_form",
           [](const Computation& self) {
             const auto& [prepare, work, zero, accumulate, merge, report, update] =
                 self.map_reduce_form();
             return std::vector{prepare, work, zero, accumulate, merge, report, update};
           })
      .def("distribute_aggregate_form",
           [](const Computation& self) {
             const auto& [prepare, broadcast, work, aggregation, result] =
                 self.distribute_aggregate_form();
             return std::vector{prepare, broadcast, work, aggregation, result};
           })
      .def("hash", &Computation::hash)
      .def("equals",
           [](const Computation& self, const Computation& other) { return self == other; })
      .def("run",
           [](const Computation& self, Handle<Session>& open, const RoundOptions& options) {
             return open.use([&](Session& session) { return self(session, options); });
           })
      .def("job", &Computation::job);
}

void bind_eligibility(nb::module_& module) {
  using Info = TaskEligibilityInfo;
  nb::class_<Info>(module, "Eligibility")
      .def_ro("version", &Info::version)
      .def("weights",
           [](const Info& info) {
             Weights weights;
             for (const auto& [name, weight] : info.task_weights)
               weights.emplace_back(name, weight);
             return weights;
           })
      .def("serialize",
           [](const Info& info) {
             const std::string bytes = info.serialize();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def_static("parse", [](const nb::bytes& bytes) {
        return Info::parse({bytes.c_str(), bytes.size()});
      });
  module.def("eligibility", create_task_eligibility_info);
}

void bind_contributor(nb::module_& module) {
  const auto seconds = [](std::chrono::sys_seconds time) {
    return time.time_since_epoch().count();
  };
  nb::class_<OpenTask>(module, "Task", "An open round of a federated computation.")
      .def_ro("name", &OpenTask::name)
      .def_ro("round", &OpenTask::round, "Tells this round from every other.")
      .def_prop_ro(
          "deadline", [=](const OpenTask& task) { return seconds(task.deadline); },
          "In seconds since 1970.");
  nb::class_<TaskFacts>(module, "TaskFacts", "What a contributor knows of an open task.")
      .def_ro("task", &TaskFacts::task)
      .def_ro("rows", &TaskFacts::rows,
              "The fewest that it has for any input. If 0, see `problem`.")
      .def_ro("problem", &TaskFacts::problem)
      .def_ro("has_contributed", &TaskFacts::has_contributed, "Whether it has, to this round.")
      .def_prop_ro(
          "last_took_part",
          [=](const TaskFacts& facts) {
            return facts.last_took_part ? std::optional(seconds(*facts.last_took_part))
                                        : std::nullopt;
          },
          "In seconds since 1970, in any round of this name.");
  nb::enum_<Receipt>(module, "Receipt")
      .value("stored", Receipt::stored)
      .value("repeat", Receipt::repeat)
      .value("late", Receipt::late)
      .value("refused", Receipt::refused);
  using Held = Handle<Contributor>;
  nb::class_<Held>(module, "Contributor")
      .def("__init__",
           [](Held* self, const std::string& config, const std::string& population) {
             new (self) Held(Contributor(config, population));
           })
      .def("tasks",
           [](Held& held, const ContributorData& data) {
             return held.use([&](Contributor& self) { return self.tasks(data); });
           })
      .def(
          "check_in",
          [](Held& held, const std::optional<TaskEligibilityInfo>& info, bool all) {
            return held.use([&](Contributor& self) { return self.check_in({info, all}); });
          },
          "eligibility"_a.none(), "all"_a)
      .def("contribute",
           [](Held& held, const OpenTask& task, const ContributorData& data) {
             return held.use([&](Contributor& self) { return self.contribute(task, data); });
           })
      .def("remark",
           [](Held& held) { return held.use([](Contributor& self) { return self.remark(); }); })
      .def("contribute_for", [](Held& held, const OpenTask& task,
                                const std::vector<std::pair<std::string, ContributorData>>& pairs) {
        std::vector<Guest> guests;
        guests.reserve(pairs.size());
        for (const auto& [config, data] : pairs) guests.push_back({config, data});
        std::vector<std::pair<Receipt, std::string>> receipts;
        for (const auto& [receipt, problem] :
             held.use([&](Contributor& self) { return self.contribute_for(task, guests); }))
          receipts.emplace_back(receipt, problem);
        return receipts;
      });
}

}  // namespace

void bind_federated(nb::module_& module) {
  bind_markers(module);
  bind_computation(module);
  bind_eligibility(module);
  bind_contributor(module);
}

}  // namespace mpc::python
