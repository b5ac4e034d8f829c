add_executable(fashion_mnist main.cc)
target_link_libraries(fashion_mnist PRIVATE tercet::tercet CLI11::CLI11)
add_dependencies(fashion_mnist tercet_cli)
