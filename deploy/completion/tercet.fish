tercet completion fish | source
