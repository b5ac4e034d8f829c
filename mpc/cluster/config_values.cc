#include "mpc/cluster/config_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "mpc/cluster/config.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::string_view name_rule =
    "must be a letter followed by up to 63 letters, digits, - or _";

// A name must not pass for a party's number, nor hold the colon of OWNER:DATASET. It is also part
// of a card's file name, and is written into TOML without escapes.
bool is_name(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !name.empty() && name.size() <= 64 && is_letter(name[0]) &&
         std::ranges::all_of(name, [&](char c) {
           return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_';
         });
}

}  // namespace

void require_name(std::string_view name) {
  if (!is_name(name)) throw InputError(fmt::format(R"(the name "{}" {})", name, name_rule));
}

void require_version(const ConfigTable& file) {
  if (const std::int64_t version = file.integer("version"); version != config_version) {
    file.refuse("version", fmt::format("this Tercet reads version {}, not {}; use the release that "
                                       "the file was written for",
                                       config_version, version));
  }
}

std::string read_name(const ConfigTable& table) {
  std::string name = table.text("name");
  if (!is_name(name)) table.refuse("name", name_rule);
  return name;
}

Address read_address(const ConfigTable& table, std::string_view key) {
  const std::string text = table.text(key);
  return table.blame(key, [&] { return parse_address(text); });
}

LinkKind read_link_kind(const ConfigTable& file) {
  if (!file.has("link")) return LinkKind::grpc;
  const std::string text = file.text("link");
  return file.blame("link", [&] { return parse_link_kind(text); });
}

Certificate read_certificate(const ConfigTable& table, std::string_view key) {
  std::optional<Certificate> certificate = Certificate::parse(table.text(key));
  if (!certificate) {
    table.refuse(key,
                 "not a certificate; paste the whole PEM text, from -----BEGIN CERTIFICATE-----");
  }
  return *std::move(certificate);
}

void require_fit_key(const ConfigTable& table, std::string_view key, const Certificate& certificate,
                     std::string_view holder) {
  if (const std::optional<std::string> problem = certificate.key_problem()) {
    table.refuse(key, fmt::format("the certificate of {} {}, which the links cannot use; make one "
                                  "with tercet keygen, or with P-256, P-384, P-521, Ed25519 or RSA "
                                  "of at least 2048 bits, and SHA-256",
                                  holder, *problem));
  }
}

void require_current(const ConfigTable& table, std::string_view key, const Certificate& certificate,
                     std::string_view holder) {
  if (const std::optional<std::string> problem = certificate.date_problem()) {
    table.refuse(key, fmt::format("the certificate of {} {}; check this host's clock, or pin a new "
                                  "one",
                                  holder, *problem));
  }
}

}  // namespace mpc
