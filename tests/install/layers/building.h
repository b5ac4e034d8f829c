#pragma once

// Tercet has a private header of this path, and neither may shadow the other.
inline constexpr int steps = 500;
