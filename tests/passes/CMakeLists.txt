tercet_test(passes SOURCES autograd_test.cc pipeline_test.cc LINKS tercet::tercet)
