# One party. The other two run on other organisations' hosts.
services:
  party:
    image: tercet:0.1.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    # The party stops within 20 s of SIGTERM.
    stop_grace_period: 35s
    ports:
      - "7470:7470"
      # Metrics have no authentication, so only this host sees them.
      - "127.0.0.1:9470:9470"
    volumes:
      # The whole folder: a file mounted alone would not show that it was replaced.
      - ./config:/etc/tercet:ro
      - ./data:/srv/tercet:ro
      - state:/var/lib/tercet
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    # Keep both above memory_mb in party.toml. Equal, they allow no swap.
    mem_limit: 5g
    memswap_limit: 5g
    ulimits:
      core: 0
    logging:
      driver: local

volumes:
  state:
