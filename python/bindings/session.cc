// Sessions, and what they run.
#include "bindings/bindings.h"
#include "bindings/blocking.h"
#include "client/job_file.h"
#include "mpc/network/link_kind.h"
#include "mpc/session/session_impl.h"

namespace mpc::python {
namespace {

using namespace nb::literals;
using Open = Handle<Session>;
using Parts = std::vector<StateDict>;

Open opened(const std::function<Session()>& start) { return Open(blocking(start)); }

// One pass at a time over a data set.
struct Passes {
  Batches batches;
  std::optional<Batches::Iterator> place{};

  std::optional<std::pair<Tensors, Array>> next(bool restart) {
    restart ? void(place = batches.begin()) : void(++place.value());
    if (*place == Batches::end()) return std::nullopt;
    return std::pair((*place)->tensors, (*place)->rows);
  }
};

void bind_files(nb::module_& module) {
  nb::class_<File>(module, "File")
      .def(
          "__init__",
          [](File* file, const nb::bytes& path, const Texts& columns, double scale,
             std::optional<char> separator, std::optional<char> decimal) {
            new (file) File{{path.c_str(), path.size()}, columns, scale, {separator, decimal}};
          },
          "path"_a, "columns"_a, "scale"_a, "separator"_a.none(), "decimal"_a.none());
  module.def("read_array", read_array);
  module.def("read_safetensors", read_safetensors);
}

void bind_jobs(nb::module_& module) {
  nb::class_<Results>(module, "Results")
      .def("at", &Results::at)
      .def("names", &Results::names)
      .def("cost", [](const Results& results) { return results.cost(); })
      .def("profile", &Results::profile);
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::string>())
      .def("feed", [](Job& job, const Tensor& input, const File& file) { job.feed(input, file); })
      .def("feed",
           [](Job& job, const Tensor& input, const Array& values) { job.feed(input, values); })
      .def("run", [](Job& job, const Program& step, std::int64_t times) { job.run(step, times); })
      .def("load",
           [](Job& job, const std::string& name, const Parts& parts) { job.load(name, parts); })
      .def("save", [](Job& job, const std::string& name, const Parts& parts,
                      const Metadata& metadata) { job.save(name, parts, {metadata}); })
      .def("write", &Job::write);
}

void bind_starts(nb::module_& module) {
  module.def(
      "simulate",
      [](std::optional<std::uint64_t> seed, bool check, double absolute, double relative) {
        return Open(Session::simulate({seed, check, absolute, relative}));
      },
      "seed"_a.none(), "check"_a, "absolute"_a, "relative"_a);
  module.def(
      "cleartext",
      [](std::optional<std::uint64_t> seed) { return Open(Session::cleartext({seed})); },
      "seed"_a.none());
  module.def("local", [](const std::array<std::string, 3>& names, const std::string& link) {
    const LocalOptions options{names, parse_link_kind(link)};
    return opened([&] { return Session::local(options); });
  });
  module.def("join",
             [](const std::string& path) { return opened([&] { return Session::join(path); }); });
  module.def("connect", [](const std::string& path) {
    return opened([&] { return Session::connect(path); });
  });
  module.def(
      "simulate_parties",
      [](std::optional<std::uint64_t> seed) {
        std::array<std::optional<Session>, 3> all;
        simulate_parties([&](Session& one) { all.at(one.party()->number()) = std::move(one); },
                         {seed});
        return std::tuple(Open(*std::move(all[0])), Open(*std::move(all[1])),
                          Open(*std::move(all[2])));
      },
      "seed"_a.none());
}

// A member function of Session, called through its handle.
template <class Result, class... Arguments>
auto member(Result (Session::*function)(Arguments...)) {
  return [function](Open& open, Arguments... arguments) {
    return open.use([&](Session& session) { return (session.*function)(arguments...); });
  };
}

}  // namespace

void bind_session(nb::module_& module) {
  bind_files(module);
  bind_jobs(module);
  nb::class_<Passes> passes(module, "Passes");
  nb::class_<Open>(module, "Session")
      .def("close", &Open::close)
      .def("party",
           [](Open& open) {
             const std::optional<Party> party = open.use([](Session& all) { return all.party(); });
             return party ? std::optional(party->number()) : std::nullopt;
           })
      .def("owns",
           [](Open& open, int party) {
             return open.use([&](Session& session) { return session.owns(Party(party)); });
           })
      .def("owns",
           [](Open& open, const Tensor& input) {
             return open.use([&](Session& session) { return session.owns(input); });
           })
      .def("share", member<Tensor, const Array&, const InputOptions&>(&Session::share))
      .def("publish",
           [](Open& open, int owner, std::int64_t number) {
             return open.use([&](Session& session) { return session.publish(owner, number); });
           })
      .def("publish_words",
           [](Open& open, const std::string& call, int owner, const Ints& numbers) {
             return open.use([&](Session& session) {
               return session.impl().parties().publish(call, owner, numbers);
             });
           })
      .def("feed", member<void, const Tensor&, const Array&>(&Session::feed))
      .def("feed", member<void, const Tensor&, const File&>(&Session::feed))
      .def("run",
           [](Open& open, const Program& program, bool profile) {
             // Another thread may go on building the program.
             return open.use([copy = program, profile](Session& session) {
               return session.run(copy, {profile});
             });
           })
      .def("reveal",
           [](Open& open, const Program& program) {
             return open.use([&](Session& session) { return session.impl().reveal(program); });
           })
      .def("batches",
           [](Open& open, const Tensors& data, std::int64_t size, bool shuffled) {
             return open.use(
                 [&](Session& session) { return Passes{session.batches(data, size, {shuffled})}; });
           })
      .def("next_batch",
           [](Open& open, Passes& all, bool restart) {
             return open.use([&](Session&) { return all.next(restart); });
           })
      .def("save",
           [](Open& open, const std::string& path, const Parts& parts, const Metadata& metadata) {
             open.use([&](Session& session) { session.save(path, parts, {metadata}); });
           })
      .def("load", member(&Session::load))
      .def("find_checkpoint", member(&Session::find_checkpoint))
      .def("reveal_safetensors",
           [](Open& open, const std::string& path, const StateDict& tensors, int to) {
             open.use([&](Session& session) { session.reveal_safetensors(path, tensors, to); });
           })
      .def("submit", member(&Session::submit))
      .def("wait",
           [](Open& open, const std::string& job) {
             const JobResults done =
                 open.use([&](Session& session) { return await_job(session, job); });
             return std::pair(Results(done.outputs, done.cost),
                              Texts(done.bits.begin(), done.bits.end()));
           })
      .def("cost",
           [](Open& open) { return open.use([](Session& session) { return session.cost(); }); });
  passes.def("size", [](const Passes& all) { return all.batches.size(); });
  module.def("uniform_each_run", [](const Ints& shape, const Bounds& bounds) {
    return uniform_each_run(shape, bounds);
  });
  module.def("shuffle_each_run", shuffle_each_run);
  bind_starts(module);
}

}  // namespace mpc::python
