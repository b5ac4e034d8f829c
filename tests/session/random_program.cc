#include "session/random_program.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "mpc/ops/builtin.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

// 1e12 at the default 16 fraction bits, and the same share of the range at more.
double tame_limit(const Type& type) {
  return std::ldexp(1e12, std::min(0, 16 - type.fraction_bits));
}

}  // namespace

bool RandomProgram::chance(double probability) {
  return static_cast<double>(random_() >> 11) * 0x1p-53 < probability;
}

double RandomProgram::magnitude(double from, double to) {
  return from * std::pow(to / from, static_cast<double>(random_() >> 11) * 0x1p-53);
}

RandomProgram::RandomProgram(std::uint64_t seed, Session& session)
    : random_(seed), session_(&session) {
  const std::uint64_t length = 1 + random_() % (chance(0.03) ? 60 : 8);
  for (std::uint64_t i = 0; i < length && !doomed_; ++i) add_random_op();
}

std::size_t RandomProgram::new_input(const Shape& shape, bool may_be_public) {
  Type type{.shape = shape, .secret = !may_be_public || chance(0.6)};
  if (chance(0.3)) type.kind = chance(0.7) ? Kind::integer : Kind::bit;
  if (type.secret && type.kind == Kind::real) {
    type.fraction_bits = chance(0.85) ? 16 : 1 + static_cast<int>(random_() % 40);
  }
  const double ceiling = chance(stay_tame_ ? 0.5 : 0.2) ? 30 : 1e12;
  const double top =
      std::min(magnitude(chance(0.5) ? 1e-4 : ceiling / 1e4, ceiling), tame_limit(type));
  const bool positive = chance(0.4);
  std::vector<double> values(shape.size());
  for (double& value : values) {
    value = chance(0.03)
                ? 0
                : magnitude(chance(0.5) ? top / 4 : 1e-4, top) * (positive || chance(0.5) ? 1 : -1);
    if (type.kind == Kind::bit) value = chance(0.5) ? 1 : 0;
    if (type.secret || type.kind != Kind::real) {
      value = std::ldexp(std::round(std::ldexp(value, type.fraction_bits)), -type.fraction_bits);
    }
  }
  const Array array = type.kind == Kind::real
                          ? Array(shape, values)
                          : Array(shape, std::vector<std::int64_t>(values.begin(), values.end()));
  const Enclosure exact{array, array};

  const double slack = chance(0.5) ? 1 : magnitude(1, 1e6);
  const double least =
      positive && !values.empty() ? std::ranges::min(values) / slack : -exact.magnitude() * slack;
  const Bounds bounds(least, exact.magnitude() * slack);
  const std::string name = "x" + std::to_string(values_.size());
  Tensor tensor = constant(array);
  if (type.secret) {
    tensor = input(name, shape,
                   {.owner = static_cast<int>(random_() % 3),
                    .bounds = chance(declared_share_) ? bounds : Bounds(),
                    .kind = type.kind,
                    .fraction_bits = type.fraction_bits});
  } else if (type.kind == Kind::bit || chance(0.3)) {
    tensor = public_input(name, shape, {.bounds = bounds, .kind = type.kind});
  }
  if (tensor.node()->op->source == Source::input) session_->feed(tensor, array);
  values_.push_back({.tensor = tensor, .enclosure = exact, .used = true});
  return values_.size() - 1;
}

// An earlier result, repeated or cut to `shape`, or else a new input.
std::size_t RandomProgram::operand(const Shape& shape, bool first) {
  if (values_.empty() || chance(first ? 0.15 : 0.5)) return new_input(shape, !first);
  std::size_t index = chance(0.6) ? values_.size() - 1 : random_() % values_.size();
  const Shape have = values_[index].tensor.shape();
  if (have == shape) return index;
  if (have.size() == 0 || (values_[index].tensor.type().wraps && !values_[index].enclosure.exact()))
    return new_input(shape, !first);
  const auto then = [&](const OpDef& op, const Attributes& attributes) {
    index = add(op, {index}, attributes).value();
  };
  if (have.size() != shape.size()) {
    then(ops::reshape(), {{"shape", Ints{-1}}});
    then(ops::broadcast(), {{"shape", Ints{shape.size() / have.size() + 1, have.size()}}});
    then(ops::reshape(), {{"shape", Ints{-1}}});
    then(ops::slice(), {{"stop", shape.size()}});
  }
  then(ops::reshape(), {{"shape", shape.extents()}});
  return index;
}

bool RandomProgram::is_tame(const Node& node, const std::vector<Enclosure>& operands,
                            const Enclosure& result) const {
  const std::array products{&ops::mul(),
                            &ops::square(),
                            &ops::matmul(),
                            &ops::scale_by(),
                            &ops::times_rate(),
                            &ops::conv2d(),
                            &ops::conv2d_input_gradient(),
                            &ops::conv2d_filter_gradient()};
  const bool product = std::ranges::count(products, node.op) > 0;
  Type finest = node.type;
  for (const Tensor& input : node.inputs)
    finest.fraction_bits = std::max(finest.fraction_bits, input.type().fraction_bits);
  const double limit = tame_limit(finest);
  return result.magnitude() <= limit && std::ranges::all_of(operands, [&](const Enclosure& each) {
           return each.magnitude() <= (product ? std::min(1e9, limit) : limit);
         });
}

std::optional<std::size_t> RandomProgram::add(const OpDef& op,
                                              const std::vector<std::size_t>& operands,
                                              const Attributes& attributes) {
  std::vector<Tensor> tensors;
  std::vector<Enclosure> enclosures;
  for (const std::size_t index : operands) {
    tensors.push_back(values_[index].tensor);
    enclosures.push_back(values_[index].enclosure);
  }
  // The digits of the ends of an interval do not enclose those within it.
  if (&op == &ops::digits() && !enclosures[0].exact()) return std::nullopt;
  // Reals that are made of integers then stay fixed point too.
  const Tensor tensor =
      apply_as_written(op, tensors, attributes, "v" + std::to_string(values_.size()));
  if (tensor.type().wraps && tensor.type().kind == Kind::real) return std::nullopt;
  const std::optional<Enclosure> result = enclose(*tensor.node(), enclosures);
  if (!result) {
    if (!stay_tame_ && std::ranges::all_of(enclosures, &Enclosure::exact)) doomed_ = tensor;
    return std::nullopt;
  }
  if (!is_tame(*tensor.node(), enclosures, *result)) {
    if (stay_tame_) return std::nullopt;
    tame_ = false;
  }
  for (const std::size_t index : operands) values_[index].used = true;
  values_.push_back({.tensor = tensor, .enclosure = *result});
  return values_.size() - 1;
}

// A fused op is written out, so that its inner values are enclosed too, and the passes build it.
std::optional<std::size_t> RandomProgram::add_unfused(const OpDef& op,
                                                      const std::vector<std::size_t>& operands,
                                                      const Attributes& attributes) {
  if (!is_written_out(op)) return add(op, operands, attributes);
  const OpDef& product = &op == &ops::matmul_relu() ? ops::matmul() : ops::conv2d();
  std::optional<std::size_t> index = add(product, {operands[0], operands[1]}, attributes);
  if (index) index = add(ops::add(), {*index, operands[2]}, {});
  return index ? add(ops::relu(), {*index}, {}) : index;
}

bool RandomProgram::is_written_out(const OpDef& op) {
  return &op == &ops::matmul_relu() || &op == &ops::conv2d_relu();
}

void RandomProgram::add_random_op() {
  const auto& all = builtin_ops().ops();
  // Products and sums are where ranges grow, so they come up more often.
  const std::array favourites{&ops::mul(),    &ops::add(), &ops::sub(),
                              &ops::matmul(), &ops::sum(), &ops::mean()};
  const OpDef& op =
      chance(0.35)
          ? *favourites[random_() % favourites.size()]
          : *std::next(all.begin(), static_cast<std::ptrdiff_t>(random_() % all.size()))->second;
  if (op.examples == nullptr) return;
  for (int attempt = 0; attempt < 8 && !doomed_; ++attempt) {
    // Now and then a tensor is long enough for the guard to sketch it.
    const std::int64_t a = chance(0.02) ? 300 : 1 + static_cast<std::int64_t>(random_() % 3);
    const std::int64_t b = 1 + static_cast<std::int64_t>(random_() % 3);
    const std::vector<OpExample> examples =
        op.examples(a, b, 1 + static_cast<std::int64_t>(random_() % 2));
    const OpExample& example = examples[random_() % examples.size()];
    const std::vector<Value> before = values_;
    try {
      std::vector<std::size_t> operands;
      operands.reserve(example.shapes.size());
      for (const Shape& shape : example.shapes)
        operands.push_back(operand(shape, operands.empty()));
      if (operands.size() == 2 && chance(0.5) && example.shapes[0] == example.shapes[1])
        std::swap(operands[0], operands[1]);
      if (add_unfused(op, operands, example.attributes) || doomed_) return;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the op takes other kinds.
    }
    values_ = before;
  }
}

Program RandomProgram::program() const {
  Program program("random");
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (!values_[i].used) program.reveal(std::to_string(i), values_[i].tensor);
  }
  return doomed_ ? program.reveal("doomed", *doomed_) : program;
}

std::string RandomProgram::listing() const {
  std::ostringstream out;
  out.precision(17);
  const auto list = [&](const Tensor& tensor) {
    out << '\n' << tensor << " of";
    for (const Tensor& input : tensor.node()->inputs) out << ' ' << input.name();
  };
  for (const Value& value : values_) {
    list(value.tensor);
    if (value.tensor.shape().size() <= 18)
      out << "\n    " << value.enclosure.low << " to " << value.enclosure.high;
  }
  if (doomed_) list(*doomed_);
  return out.str();
}

}  // namespace mpc::testing
