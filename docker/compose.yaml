# The API, workers, Postgres and an S3 server on one machine. docs/deploying.md says how to make the secrets in .env.
name: cartouche

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: cartouche
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in docker/.env}

x-cartouche: &cartouche
  image: cartouche
  # The image is built here: a registry's image of that name would be a stranger's.
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *cartouche
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    <<: *s3-keys
    AWS_ENDPOINT: http://s3:8333
    AWS_REGION: us-east-1
    CARTOUCHE_STORAGE_URL: s3://programmes
    DATABASE_URL: postgres://cartouche:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres/cartouche
    CARTOUCHE_API_KEY: ${CARTOUCHE_API_KEY:?set it in docker/.env}
    CARTOUCHE_OUTBOUND_ALLOW: ${CARTOUCHE_OUTBOUND_ALLOW:-}
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }

services:
  api:
    <<: *service
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        ASR_MODEL: ${CARTOUCHE_ASR_MODEL:-cascade}
    command: [serve, --workers, "0"]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *service
    command: [worker]
    # A worker listens on no port. One that stalls loses its job to another.
    healthcheck: { disable: true }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cartouche
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # The check goes over TCP, on which the temporary server that sets the database up does not listen.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cartouche]
      interval: 5s
      start_period: 1m

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    environment: *s3-keys
    # SeaweedFS's other servers ask for no key, so they listen only on the container's own loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    volumes: ["s3:/data"]

  # Makes the bucket, unless it is there.
  bucket:
    <<: *cartouche
    environment: *s3-keys
    healthcheck: { disable: true }
    depends_on: [s3]
    entrypoint: [sh, -c]
    command:
      - |
        s3() {
          echo "user = $$AWS_ACCESS_KEY_ID:$$AWS_SECRET_ACCESS_KEY" |
            curl --config - --fail --silent --show-error --noproxy '*' --output /dev/null --aws-sigv4 aws:amz:us-east-1:s3 "$$@"
        }
        s3 --retry 60 --retry-delay 1 --retry-all-errors http://s3:8333/ &&
          { s3 --head http://s3:8333/programmes 2>/dev/null || s3 --request PUT http://s3:8333/programmes; }

volumes:
  postgres:
  s3:
