# Runs a whole fleet on one machine, and loads the example feeds:
#
#     docker compose up --build --scale worker=4
#
# Drop more files under lake/raw/ at http://localhost:9001, and their rows reach lake/processed/DATASET/tables/.
# `docker compose logs console` shows the link to Headrace's console.
name: headrace

x-minio-image: &minio-image ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}

x-minio-login: &minio-login
  MINIO_ROOT_USER: &user ${MINIO_ROOT_USER:-headrace}
  MINIO_ROOT_PASSWORD: &password ${MINIO_ROOT_PASSWORD:-headrace-local}

x-events-token: &events-token ${HEADRACE_EVENTS_TOKEN:-headrace-local-events}

# The variables of the config's `notify`, for the two services that send notifications.
x-notify-env: &notify-env [{ path: notify.env, required: false }]

x-headrace: &headrace
  build: { context: ., dockerfile: infra/Dockerfile }
  environment: &environment
    HEADRACE_BUCKET: lake
    REDIS_URL: redis://redis:6379
    AWS_ENDPOINT_URL_S3: http://minio:9000
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: *user
    AWS_SECRET_ACCESS_KEY: *password
    AWS_EC2_METADATA_DISABLED: "true"
  volumes:
    - ./infra/fleet.yaml:/etc/headrace/infra/fleet.yaml:ro
    - ./examples/contracts:/etc/headrace/examples/contracts:ro
  depends_on:
    redis: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }
  restart: unless-stopped

services:
  redis:
    image: ${REDIS_IMAGE:-redis:8-alpine}
    # The queue can be rebuilt from storage, so Redis needs no persistence. It must never evict jobs, though.
    command: [redis-server, --save, "", --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 2s, retries: 30 }

  minio:
    image: *minio-image
    command: [server, /data, --console-address, ":9001"]
    environment:
      <<: *minio-login
      MINIO_NOTIFY_WEBHOOK_ENABLE_HEADRACE: "on"
      MINIO_NOTIFY_WEBHOOK_ENDPOINT_HEADRACE: http://producer:4781/events
      MINIO_NOTIFY_WEBHOOK_AUTH_TOKEN_HEADRACE: *events-token
      # MinIO keeps each event here until the producer has accepted it.
      MINIO_NOTIFY_WEBHOOK_QUEUE_DIR_HEADRACE: /tmp/events
    volumes: [lake:/data]
    ports: ["127.0.0.1:${MINIO_PORT:-9000}:9000", "127.0.0.1:${MINIO_CONSOLE_PORT:-9001}:9001"]

  # Creates a versioned bucket that tells the producer of uploads, adds any example files that it lacks, and exits.
  bucket:
    image: *minio-image
    environment: *minio-login
    volumes: [./examples/input:/examples:ro]
    depends_on: [minio]
    entrypoint: [sh, -ec]
    command:
      - |
        until mc alias set store http://minio:9000 "$$MINIO_ROOT_USER" "$$MINIO_ROOT_PASSWORD"; do sleep 1; done
        mc ready store
        mc mb --ignore-existing store/lake
        mc version enable store/lake
        mc event add --ignore-existing --event put --prefix raw/ store/lake arn:minio:sqs::HEADRACE:webhook
        mc mirror /examples store/lake/raw

  producer:
    <<: *headrace
    command: [produce, --config, infra/fleet.yaml, --listen, "4781", --listen-host, "::", --every, 1m]
    environment:
      <<: *environment
      HEADRACE_EVENTS_TOKEN: *events-token

  worker:
    <<: *headrace
    command: [work, --config, infra/fleet.yaml]
    deploy: { replicas: 2 }
    stop_grace_period: 15s

  publisher:
    <<: *headrace
    build: { context: ., dockerfile: infra/Dockerfile, target: publisher }
    command: [publish, --config, infra/fleet.yaml, --every, 30s]
    env_file: *notify-env
    stop_grace_period: 15s

  monitor:
    <<: *headrace
    command: [status, --config, infra/fleet.yaml, --every, 1m, --json]
    env_file: *notify-env

  console:
    <<: *headrace
    command: [console, --config, infra/fleet.yaml, --host, "::", --port, "4780"]
    environment:
      <<: *environment
      HEADRACE_CONSOLE_TOKEN: ${HEADRACE_CONSOLE_TOKEN:-}
    ports: ["127.0.0.1:4780:4780"]

volumes:
  lake:
