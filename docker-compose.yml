# `docker compose up` trains on grid/pass and shows the run at http://127.0.0.1:3000.
# docs/deployment.md lists the variables that choose another task, its settings and the number of actors.
name: demar

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # With the host's search domains, the name of a stopped service could resolve to another machine.
  dns_search: ["."]

x-image: &image
  <<: *confined
  image: demar:cpu
  pull_policy: never # `setup` builds it; a registry's image of this name would be a stranger's

x-service: &service
  <<: *image
  init: true
  # A finished run exits 0. A restart seldom cures exit 1, so the attempts are few.
  restart: on-failure:3
  stop_grace_period: 60s

x-environment: &environment
  DEMAR_COORDINATOR: coordinator:7400
  DEMAR_TOKEN_FILE: /secrets/cluster/token

x-health: &health
  interval: 30s
  timeout: 20s
  start_period: 3m

# The working directory, so that a task or a settings file has the same path as on the host.
x-folder: &folder
  type: bind
  source: ${DEMAR_FOLDER:-.}
  target: /work
  read_only: true

# The services wait for each other by themselves. `depends_on` is here for the order in which they stop:
# the actors, then the learner, whose last checkpoint needs the coordinator, then the rest.
services:
  setup:
    <<: *image
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: [python, /opt/demar/make_secrets.py, /secrets]
    volumes:
      - cluster-secrets:/secrets/cluster
      - redis-secrets:/secrets/redis

  coordinator:
    <<: *service
    # Root only until start_coordinator.py has become the owner of the runs folder.
    # The init process stays root, and needs KILL to pass signals on.
    user: "0:0"
    cap_add: [CHOWN, KILL, SETGID, SETUID]
    # An entrypoint, so that an override file can add settings as `command`.
    entrypoint:
      - python
      - /opt/demar/start_coordinator.py
      - demar
      - coordinator
      - ${DEMAR_TASK:-grid/pass}
      - --listen=0.0.0.0:7400
      - --replay=replay:7401
      - --metrics=0.0.0.0:9400
    environment:
      <<: *environment
      DEMAR_ARGS: ${DEMAR_ARGS:-}
      NUMBA_CACHE_DIR: /cache/coordinator # another user's than the other services' cache
    volumes:
      - *folder
      - type: bind
        source: ${DEMAR_FOLDER:-.}/runs
        target: /work/runs
        bind: { create_host_path: true }
      - cluster-secrets:/secrets/cluster:ro
      - cache:/cache
    healthcheck:
      <<: *health
      test: [CMD, demar, health, "127.0.0.1:7400"]
    depends_on:
      setup: { condition: service_completed_successfully }

  replay:
    <<: *service
    command: [demar, replay, "--listen=0.0.0.0:7401", "--metrics=0.0.0.0:9400"]
    environment:
      <<: *environment
      DEMAR_REDIS_URL: redis://redis:6379
      DEMAR_REDIS_PASSWORD_FILE: /secrets/redis/password
    volumes:
      - cluster-secrets:/secrets/cluster:ro
      - redis-secrets:/secrets/redis:ro
    healthcheck:
      <<: *health
      test: [CMD, demar, health, "127.0.0.1:7401"]
    depends_on: [coordinator, redis]

  learner:
    <<: *service
    command:
      - demar
      - learner
      - --listen=0.0.0.0:7402
      - --metrics=0.0.0.0:9400
      - --threads=${DEMAR_LEARNER_THREADS:-1}
    environment: *environment
    volumes:
      - *folder
      - cluster-secrets:/secrets/cluster:ro
      - cache:/cache
    healthcheck:
      <<: *health
      test: [CMD, demar, health, "127.0.0.1:7402"]
    depends_on: [replay]

  actor:
    <<: *service
    command: [demar, actor, "--listen=0.0.0.0:7402", "--metrics=0.0.0.0:9400"]
    environment: *environment
    deploy:
      replicas: ${DEMAR_ACTORS:-2}
    volumes:
      - *folder
      - cluster-secrets:/secrets/cluster:ro
      - cache:/cache
    healthcheck:
      <<: *health
      test: [CMD, demar, health, "127.0.0.1:7402"]
    depends_on: [learner]

  redis:
    <<: *confined
    image: redis:7.4.6-alpine
    user: redis
    restart: on-failure:3
    stop_grace_period: 60s
    command:
      - redis-server
      - /secrets/redis/redis.conf # the password, which no process list may show
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --dir
      - /data
      - --include
      - /etc/redis/replay.conf
    volumes:
      - ./deploy/redis/replay.conf:/etc/redis/replay.conf:ro
      - redis-secrets:/secrets/redis:ro
      - redis-data:/data
    depends_on:
      setup: { condition: service_completed_successfully }

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    restart: on-failure:3
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:${DEMAR_PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/monitoring/prometheus:/etc/prometheus:ro
      - cluster-secrets:/secrets/cluster:ro
      - prometheus-data:/prometheus
    depends_on:
      setup: { condition: service_completed_successfully }

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    restart: on-failure:3
    ports: ["127.0.0.1:${DEMAR_GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/monitoring/grafana/grafana.ini:/etc/grafana/grafana.ini:ro
      - ./deploy/monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    depends_on: [prometheus]

volumes:
  cluster-secrets:
  redis-secrets:
  cache:
  redis-data:
  prometheus-data:
