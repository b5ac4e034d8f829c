#pragma once

namespace mpc {

/// The whole of `tercet local-party`: one child of Session::local. Returns the exit status. It ends
/// the process as soon as the parent goes, so only a `main` may call it.
int serve_local_party();

}  // namespace mpc
