tercet_test(layers THREADS SOURCES layers_test.cc LINKS tercet::tercet)
