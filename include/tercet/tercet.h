#pragma once

// The whole public API.

#include <iostream>

#include "tercet/array.h"
#include "tercet/autograd.h"
#include "tercet/batches.h"
#include "tercet/compare.h"
#include "tercet/cost.h"
#include "tercet/dictionary.h"
#include "tercet/error.h"
#include "tercet/explanation.h"
#include "tercet/files.h"
#include "tercet/job.h"
#include "tercet/layers.h"
#include "tercet/math.h"
#include "tercet/nn.h"
#include "tercet/ops.h"
#include "tercet/party.h"
#include "tercet/passes.h"
#include "tercet/profile.h"
#include "tercet/program.h"
#include "tercet/relational.h"
#include "tercet/session.h"
#include "tercet/shape.h"
#include "tercet/sorting.h"
#include "tercet/sources.h"
#include "tercet/statistics.h"
#include "tercet/tensor.h"
#include "tercet/type.h"
