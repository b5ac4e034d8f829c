#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "layers/onnx/operators.h"
#include "tercet/error.h"

namespace mpc::onnx {
namespace {

// Adds to a network what takes the place of one step.
class Replacement {
 public:
  Replacement(Network& network, const Step& step)
      : network_(network), step_(step), settings_(step, network.opset) {}

  void of_constant() {
    require(step_.attributes.size() == 1, "it needs one value");
    const Array value = settings_.array(step_.attributes.begin()->first).value();
    network_.constants.emplace(output(0), value);
    // A scalar here may be a literal of the model's code, and be needed for a shape.
    if (value.kind() == Kind::real && value.shape().rank() > 0) network_.weights.insert(output(0));
  }

  void of_constant_of_shape() {
    const std::string value = literal(settings_.array("value").value_or(0.0).reshaped({}));
    add("Expand", {value, input(0)}, output(0));
  }

  void of_clip() { with_inputs_for({{"min", 1}, {"max", 2}}); }
  void of_pad() { with_inputs_for({{"value", 2}}); }

  // A divisor has the data's own unit, and so as many digits as the data. A factor may have none.
  void of_scaler() {
    std::vector<double> divisors = settings_.array("scale").value_or(1.0).values();
    for (double& divisor : divisors) {
      require(divisor != 0, "one of its scales is 0");
      divisor = 1 / divisor;
    }
    const std::string offsets = weight(settings_.array("offset").value_or(0.0));
    add("Div", {add("Sub", {input(0), offsets}), weight(divisors)}, output(0),
        {{"standardizes", Array(1)}});
  }

  void of_regressor() { add("Identity", {linear(settings_.integer("targets", 1))}, output(0)); }

  void of_classifier() {
    const std::string labels = note_classes();
    const std::int64_t count = std::ssize(network_.classes);
    const std::int64_t rows = settings_.array("intercepts").value_or(Ints(count)).size();
    require(rows == count || (rows == 1 && count == 2),
            "it needs a row of coefficients for each class, or one row for two classes");
    std::string scores = linear(rows);
    if (rows < count) {
      const std::string negated = add("Neg", {scores});
      scores = add("Concat", {negated, scores}, fresh(), {{"axis", Array(1)}});
    }
    const std::string best =
        add("ArgMax", {scores}, fresh(), {{"axis", Array(1)}, {"keepdims", Array(0)}});
    add("Gather", {labels, best}, output(0));
    const std::string transform = settings_.text("post_transform", "NONE");
    add(transform == "NONE" ? "Identity" : (transform == "SOFTMAX" ? "Softmax" : "Sigmoid"),
        {scores}, output(1));
  }

  void of_zip_map() {
    note_classes();
    add("Identity", {input(0)}, output(0));
  }

  // `fold` then has the owner divide by the deviation, which may be too small to share.
  void of_batch_normalization() {
    const std::string eps = literal(settings_.real("epsilon", 1e-5));
    const std::string factor = add("Div", {input(1), add("Sqrt", {add("Add", {input(4), eps})})});
    add(channel_affine, {input(0), factor, input(2), input(3)}, output(0));
  }

 private:
  const std::string& input(std::size_t index) const {
    require(index < step_.inputs.size(), "it lacks an input");
    return step_.inputs[index];
  }

  std::string output(std::size_t index) const {
    return index < step_.outputs.size() ? step_.outputs[index] : "";
  }

  // The reader refuses a name with a line break.
  std::string fresh() const {
    return fmt::format("{}\n{}.{}", step_.name, network_.steps.size(), network_.constants.size());
  }

  // `choose_weights` decides whether it is secret.
  std::string literal(const Array& values) {
    return network_.constants.emplace(fresh(), values).first->first;
  }

  std::string weight(const Array& values) {
    return *network_.weights.insert(literal(values)).first;
  }

  std::string add(const std::string& op, const Texts& inputs) { return add(op, inputs, fresh()); }

  std::string add(const std::string& op, const Texts& inputs, const std::string& result,
                  const std::map<std::string, Attribute>& attributes = {}) {
    network_.steps.push_back({op, step_.name, inputs, {result}, attributes});
    return result;
  }

  // Older operator sets have as attributes, which are public, what newer ones have as inputs.
  void with_inputs_for(const std::map<std::string, std::size_t>& places) {
    Step step = step_;
    for (const auto& [name, place] : places) {
      if (step.attributes.erase(name) == 0) continue;
      step.inputs.resize(std::max(step.inputs.size(), place + 1));
      step.inputs[place] = literal(settings_.array(name).value());
    }
    network_.steps.push_back(std::move(step));
  }

  std::string linear(std::int64_t rows) {
    const Array all = settings_.array("coefficients").value_or(Array());
    require(rows > 0 && all.size() > 0 && all.size() % rows == 0,
            "its coefficients do not make equal rows");
    const std::string coefficients = weight(all.reshaped({rows, all.size() / rows}));
    network_.factors.insert(coefficients);
    const std::string intercepts = weight(settings_.array("intercepts").value_or(0.0));
    return add("Gemm", {input(0), coefficients, intercepts}, fresh(), {{"transB", Array(1)}});
  }

  // Returns a constant of the classes' numbers, or of their positions if they are texts.
  std::string note_classes() {
    Ints numbers =
        settings_.integers("classlabels_ints", settings_.integers("classlabels_int64s", {}));
    network_.classes.clear();
    for (const std::int64_t number : numbers) network_.classes.push_back(std::to_string(number));
    const auto texts = step_.attributes.find("classlabels_strings");
    if (texts != step_.attributes.end() && std::holds_alternative<Texts>(texts->second)) {
      network_.classes = std::get<Texts>(texts->second);
      numbers.resize(network_.classes.size());
      std::iota(numbers.begin(), numbers.end(), 0);
    }
    return *network_.class_lists.insert(literal(numbers)).first;
  }

  Network& network_;
  const Step& step_;
  Call settings_;
};

// Without a ZipMap, a classifier's only list of its classes is the one from which it picks by the
// greatest score. `winners` has the positions of such scores.
void note_picked_classes(Network& network, const Step& step, std::set<std::string>& winners) {
  const auto is_winner = [&](std::size_t input) {
    return input < step.inputs.size() && winners.contains(step.inputs[input]);
  };
  if (step.op == "ArgMax" || (is_winner(0) && (moves_elements(step) || step.op == "Cast")))
    winners.insert(step.outputs.begin(), step.outputs.end());
  if (step.op != "ArrayFeatureExtractor" || !is_winner(1)) return;
  const auto list = network.constants.find(step.inputs[0]);
  if (list == network.constants.end() || list->second.kind() != Kind::integer ||
      network.weights.contains(list->first))
    return;
  const bool named = !network.classes.empty();
  if (!named || list->second.size() == std::ssize(network.classes))
    network.class_lists.insert(list->first);
  if (named) return;
  for (const std::int64_t number : list->second.integers())
    network.classes.push_back(std::to_string(number));
}

}  // namespace

Operators rewritten_operators() {
  return {
      {"BatchNormalization", {nullptr, "epsilon momentum spatial=1 training_mode=0"}},
      {"Constant", {nullptr, "value value_float value_floats value_int value_ints"}},
      {"ConstantOfShape", {nullptr, "value"}},
      {"LinearClassifier",
       {nullptr,
        "classlabels_ints classlabels_strings coefficients intercepts multi_class "
        "post_transform=NONE|SOFTMAX|LOGISTIC",
        2}},
      {"LinearRegressor", {nullptr, "coefficients intercepts post_transform=NONE targets"}},
      {"Scaler", {nullptr, "offset scale"}},
      {"ZipMap", {nullptr, "classlabels_int64s classlabels_strings"}},
  };
}

void rewrite(Network& network) {
  const std::map<std::string, void (Replacement::*)()> rules{
      {"BatchNormalization", &Replacement::of_batch_normalization},
      {"Clip", &Replacement::of_clip},
      {"Constant", &Replacement::of_constant},
      {"ConstantOfShape", &Replacement::of_constant_of_shape},
      {"LinearClassifier", &Replacement::of_classifier},
      {"LinearRegressor", &Replacement::of_regressor},
      {"Pad", &Replacement::of_pad},
      {"Scaler", &Replacement::of_scaler},
      {"ZipMap", &Replacement::of_zip_map}};
  std::set<std::string> winners;
  for (const Step& step : std::exchange(network.steps, {})) {
    note_picked_classes(network, step, winners);
    const auto rule = rules.find(step.op);
    try {
      rule == rules.end() ? network.steps.push_back(step)
                          : (Replacement(network, step).*rule->second)();
    } catch (const Error&) {
      rethrow_at(network, step);
    }
  }
}

}  // namespace mpc::onnx
