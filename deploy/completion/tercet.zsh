#compdef tercet
source <(tercet completion zsh)
_tercet "$@"
