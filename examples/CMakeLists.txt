add_subdirectory(embedding)
add_subdirectory(fashion_mnist)
add_subdirectory(federated)
