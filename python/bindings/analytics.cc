// describe, train and predict.
#include "bindings/bindings.h"
#include "bindings/blocking.h"

namespace mpc::python {
namespace {

using namespace nb::literals;
using Numbers = std::vector<int>;

void bind_results(nb::module_& module) {
  nb::class_<Disclosures>(module, "Disclosures",
                          "Who learned what, in the order it was first opened.")
      .def_ro("everyone", &Disclosures::everyone)
      .def_ro("parties", &Disclosures::parties)
      .def_ro("caller", &Disclosures::caller);
  nb::class_<Description>(module, "Description")
      .def_ro("figures", &Description::figures)
      .def_ro("warnings", &Description::warnings)
      .def_ro("cost", &Description::cost)
      .def_ro("learned", &Description::learned);
  nb::class_<Prediction>(module, "Prediction")
      .def_ro("predictions", &Prediction::predictions)
      .def_ro("cost", &Prediction::cost)
      .def_ro("learned", &Prediction::learned);
  nb::class_<Score>(module, "Score")
      .def_ro("rows", &Score::rows)
      .def_ro("loss", &Score::loss)
      .def_ro("accuracy", &Score::accuracy);
  nb::class_<OpenLayer>(module, "OpenLayer")
      .def_ro("weights", &OpenLayer::weights)
      .def_ro("biases", &OpenLayer::biases);
  nb::class_<TrainedModel>(module, "TrainedModel")
      .def("kind", &TrainedModel::kind)
      .def("label", &TrainedModel::label)
      .def("features", &TrainedModel::features);
  nb::class_<Training>(module, "Training")
      .def_ro("model", &Training::model)
      .def_ro("training", &Training::training)
      .def_ro("holdout", &Training::holdout)
      .def_ro("dropped_rows", &Training::dropped_rows)
      .def_ro("r_squared", &Training::r_squared)
      .def_ro("loss_history", &Training::loss_history)
      .def_ro("coefficients", &Training::coefficients)
      .def_ro("layers", &Training::layers)
      .def_ro("warnings", &Training::warnings)
      .def_ro("cost", &Training::cost)
      .def_ro("learned", &Training::learned);
}

}  // namespace

void bind_analytics(nb::module_& module) {
  using Open = Handle<Session>;
  bind_results(module);
  nb::class_<TrainingOptions>(module, "TrainingOptions")
      .def(nb::init<>())
      .def_rw("label", &TrainingOptions::label)
      .def_rw("model", &TrainingOptions::model)
      .def_rw("columns", &TrainingOptions::columns)
      .def_rw("categorical", &TrainingOptions::categorical)
      .def_rw("dictionaries", &TrainingOptions::dictionaries)
      .def_rw("holdout", &TrainingOptions::holdout)
      .def_rw("min_group", &TrainingOptions::min_group)
      .def_rw("key", &TrainingOptions::key)
      .def_rw("reveal_model", &TrainingOptions::reveal_model)
      .def_rw("l2", &TrainingOptions::l2)
      .def_rw("task", &TrainingOptions::task)
      .def_rw("hidden", &TrainingOptions::hidden)
      .def_rw("epochs", &TrainingOptions::epochs)
      .def_rw("batch_size", &TrainingOptions::batch_size)
      .def_rw("rate", &TrainingOptions::rate);
  module.def(
      "describe",
      [](Open& open, const Table& table, const Texts& columns, const std::optional<std::string>& by,
         const Texts& stats, std::int64_t least, const std::optional<std::string>& key,
         const Numbers& to) {
        return open.use([&](Session& session) {
          return describe(session, table, {columns, by, stats, least, key, {to.begin(), to.end()}});
        });
      },
      "session"_a, "table"_a, "columns"_a, "by"_a.none(), "stats"_a, "min_group"_a, "key"_a.none(),
      "to"_a);
  module.def("train",
             [](Open& open, const Table& table, TrainingOptions options, const Numbers& to) {
               options.to = {to.begin(), to.end()};
               return open.use([&](Session& session) { return train(session, table, options); });
             });
  module.def("predict",
             [](Open& open, const TrainedModel& model, const Table& table, const Numbers& to) {
               return open.use([&](Session& session) {
                 return predict(session, model, table, {.to = {to.begin(), to.end()}});
               });
             });
  module.def("load_trained", [](Open& open, const std::string& path) {
    return open.use([&](Session& session) { return TrainedModel::load(session, path); });
  });
  module.def("save_trained", [](Open& open, const TrainedModel& model, const std::string& path) {
    open.use([&](Session& session) { model.save(session, path); });
  });
}

}  // namespace mpc::python
