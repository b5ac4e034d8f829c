#include "cli/completion.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/terminal.h"

namespace mpc::cli {
namespace {

// Each asks what may follow the words so far, and falls back on file names.
const std::map<std::string, std::string> shell_scripts{{"bash", R"sh(_tercet() {
  local word choice
  word=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  while IFS= read -r choice; do
    [[ $choice != "$word"* ]] || COMPREPLY+=("$choice")
  done < <(tercet complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _tercet tercet
)sh"},
                                                       {"zsh", R"sh(_tercet() {
  local -a choices
  choices=(${(f)"$(tercet complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a choices || _files
}
compdef _tercet tercet
)sh"},
                                                       {"fish", R"sh(function __tercet_choices
    set -l word (commandline -ct)
    set -l before (commandline -opc)
    set -e before[1]
    tercet complete -- $before "$word" 2>/dev/null | string match -e ''
    or __fish_complete_path "$word"
end
complete -c tercet -f -a '(__tercet_choices)'
)sh"}};

// An option that takes one of a few words shows them as "a|b" in its help.
std::vector<std::string> values_of(const CLI::Option& option) {
  const std::string& text = option.get_option_text();
  if (text.find('|') == std::string::npos) return {};
  return CLI::detail::split(text.substr(0, text.find(' ')), '|');
}

// The last of `words` is the one being typed.
std::vector<std::string> choices_after(const CLI::App& app, const std::vector<std::string>& words) {
  const auto shown = [](const CLI::App* each) { return !each->get_group().empty(); };
  const CLI::App* command = &app;
  const CLI::Option* awaiting = nullptr;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (std::exchange(awaiting, nullptr) != nullptr) continue;
    for (const CLI::App* each : command->get_subcommands(shown)) {
      if (each->get_name() == words[i]) command = each;
    }
    const CLI::Option* option =
        words[i].starts_with("--") ? command->get_option_no_throw(words[i]) : nullptr;
    if (option != nullptr && option->get_items_expected_min() > 0) awaiting = option;
  }
  if (awaiting != nullptr) return values_of(*awaiting);

  std::vector<std::string> choices;
  const bool flag = !words.empty() && words.back().starts_with('-');
  for (const CLI::Option* option : command->get_options()) {
    if (flag && !option->get_lnames().empty()) choices.push_back("--" + option->get_lnames()[0]);
    if (!flag && option->get_positional())
      std::ranges::copy(values_of(*option), std::back_inserter(choices));
  }
  for (const CLI::App* each : command->get_subcommands(shown)) {
    if (!flag) choices.push_back(each->get_name());
  }
  return choices;
}

}  // namespace

void add_completion(CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  CLI::App& script = *app.add_subcommand("completion", "Print the script that lets Tab complete");
  script.add_option("SHELL", *shell, "Your shell")
      ->option_text("bash|zsh|fish REQUIRED")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->required();
  script.footer("Examples:\n  source <(tercet completion bash)\n  tercet completion fish | source");
  script.callback([shell] { write_result(shell_scripts.at(*shell)); });

  CLI::App& hidden = *app.add_subcommand("complete")->group("");
  const auto words = std::make_shared<std::vector<std::string>>();
  hidden.add_option("WORDS", *words);
  hidden.callback([&app, words] {
    for (const std::string& choice : choices_after(app, *words)) write_result(choice + '\n');
  });
}

}  // namespace mpc::cli
