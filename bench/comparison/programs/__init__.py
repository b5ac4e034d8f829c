"""Our workloads, written for each peer. They run in processes of their own."""
