# From the root of the repository: docker build -f deploy/Dockerfile -t tercet:0.1.0 .
FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/dependencies scripts/
RUN scripts/dependencies build
COPY . .
RUN cmake --preset release -DTERCET_BUILD_TESTS=OFF \
 && cmake --build build --target tercet_cli --parallel "$(scripts/jobs)"

FROM debian:12-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      libfmt9 libgrpc++1.51 libhwy1 libprometheus-cpp-core1.0 \
      libprotobuf32 libspdlog1.10 libsqlite3-0 libssl3 libtomlplusplus3 libutf8proc2 zlib1g \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 tercet \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/tercet --shell /usr/sbin/nologin tercet \
 && install -d -o tercet -g tercet -m 0700 /var/lib/tercet
COPY --from=build /src/build/bin/tercet /usr/local/bin/tercet

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /etc/tercet
EXPOSE 7470 9470
ENTRYPOINT ["tercet"]
CMD ["party", "--config", "party.toml"]
