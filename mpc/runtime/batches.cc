#include "tercet/batches.h"
