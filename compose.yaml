# Copy .env.example to .env, fill it in, then: docker compose up --detach
name: contentbot

services:
  contentbot:
    build: .
    env_file: .env
    environment:
      CONTENTBOT_HOME: /data
      DATABASE_URL: postgres://contentbot:${POSTGRES_PASSWORD}@postgres/contentbot
      SECRET_KEY: ${SECRET_KEY:?put the output of openssl rand -hex 32 in .env}
      ENCRYPTION_KEYS: ${ENCRYPTION_KEYS:?put the output of openssl rand -hex 32 in .env}
      # A proxy on the host arrives from Docker's gateway, whose address varies. Only the host can reach the port.
      TRUSTED_PROXY: ${PUBLIC_URL:+*}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 90s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: contentbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put the output of openssl rand -hex 32 in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, contentbot]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  postgres:
