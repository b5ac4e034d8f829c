#pragma once

#include <cstdint>

#include "analytics/describe/description_plan.h"
#include "analytics/joint/layout.h"
#include "analytics/models/model.h"
#include "analytics/train/training_plan.h"

// Estimates of the bytes that one party needs for a recipe, from public sizes alone.
namespace mpc::analytics {

std::int64_t training_memory(const TrainingPlan& plan);
std::int64_t description_memory(const DescriptionPlan& plan);
std::int64_t prediction_memory(const Layout& layout, const Schema& schema);

}  // namespace mpc::analytics
