# Everything on one machine. docs/deployment.md says how to start it.
name: issuetracker

x-confined: &confined
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-raw-store-keys: &raw-store-keys
  AWS_ACCESS_KEY_ID: issuetracker
  AWS_SECRET_ACCESS_KEY: ${RAW_STORE_SECRET:-${POSTGRES_PASSWORD}}

x-worker: &worker
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile, target: worker}
  # Any other setting, such as the model's, goes in this file.
  env_file: [.env]
  environment:
    DATABASE_URL: postgresql://issuetracker:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/issuetracker
    KAFKA_BOOTSTRAP_SERVERS: kafka:19092
    <<: *raw-store-keys
    RAW_STORE_URL: s3://issuetracker/raw
    AWS_ENDPOINT_URL: http://raw-store:8333
    HTTP_ADDR: 0.0.0.0:8080
    API_TOKEN: ${API_TOKEN:?set it in deploy/.env}
    RENDERER_URL: http://renderer:8090
    RENDERER_TOKEN: ${RENDERER_TOKEN:?set it in deploy/.env}
    PARSE_PROCESSES: ${PARSE_PROCESSES:-2}
  networks: [default, rendering]
  depends_on:
    postgres: {condition: service_healthy}
    kafka: {condition: service_healthy}
    raw-store: {condition: service_started}

services:
  # A worker like the others, but the only one with a published port, so that the rest can be scaled.
  console:
    <<: *worker
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *worker
    deploy: {replicas: 1}

  # It runs strangers' scripts, so it gets no secret but its own and no network with the database or broker.
  renderer:
    <<: *confined
    build: {context: .., dockerfile: deploy/Dockerfile, target: renderer}
    environment:
      RENDERER_TOKEN: ${RENDERER_TOKEN:?set it in deploy/.env}
    networks: [rendering]
    shm_size: 1gb
    mem_limit: 3gb

  postgres:
    image: postgres:17
    restart: unless-stopped
    stop_grace_period: 60s
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: issuetracker
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that first sets the data up listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=issuetracker]
      interval: 5s
      retries: 24

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    stop_grace_period: 60s
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # The workers create the topics, with room for large pages. A producer that came first would not.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      retries: 12

  # An S3-compatible server for raw pages. The workers' first write makes the bucket.
  raw-store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    stop_grace_period: 60s
    # Only the S3 port asks for a key, so the others stay on loopback.
    command: [server, -s3, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -volume.max=0,
              -master.volumeSizeLimitMB=1024]
    environment: *raw-store-keys
    volumes: ["raw-store:/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

networks:
  rendering:

volumes:
  postgres:
  kafka:
  raw-store:
  prometheus:
