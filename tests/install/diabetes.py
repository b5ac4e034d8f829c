"""Fits the diabetes data on three local processes, and prints the mean squared error."""

import sys

import tercet as tc

with tc.Session.local() as s:
    names = "clinic", "lab", "registry"
    table = tc.concat(
        [s.table(f"{sys.argv[1]}/{name}.csv", owner=i) for i, name in enumerate(names)], axis=1
    )
    x = tc.state("x", tc.standardize(table.drop(columns="progression").to_tensor(), axis=0))
    model = tc.nn.Linear(10, 1)
    loss = tc.nn.MSELoss()(model(x), table[["progression"]].to_tensor())
    step = tc.Program("step").update(tc.optim.SGD(model.parameters(), 0.1, 0.9).minimize(loss))
    for _ in range(500):
        s.run(step)
    print(s.reveal(loss))
