tercet_test(layers SOURCES layers_test.cc LINKS tercet::tercet)
