tercet_test(passes SOURCES autograd_test.cc pipeline_test.cc LINKS tercet::tercet)
tercet_test(fusions SOURCES contracts_test.cc fusions_test.cc LINKS tercet_layers)
