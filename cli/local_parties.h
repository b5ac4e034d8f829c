#pragma once

#include "analytics/progress.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "tercet/session.h"

namespace mpc::cli {

/// Returns `recipe(session, options)` for three new party processes, and shows its progress.
template <class Options, class Recipe>
auto on_local_parties(Options options, const Recipe& recipe) {
  ProgressBar bar;
  bar.show("starting", 0);
  options.parties = name_parties(options.files);
  options.on_progress = [&](const analytics::Progress& progress) {
    bar.show(progress.activity, progress.fraction);
  };
  Session session = Session::local({.names = options.parties});
  return recipe(session, options);
}

}  // namespace mpc::cli
