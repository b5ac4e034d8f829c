tercet_library(cluster
  USES io network
  LINKS tomlplusplus::tomlplusplus)
