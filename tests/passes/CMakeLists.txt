tercet_test(passes SOURCES autograd_test.cc LINKS tercet::tercet)
