source <(tercet completion bash)
