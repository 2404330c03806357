# Put POSTGRES_PASSWORD=<a long random text> in .env, then run: docker compose up --build
x-menusim: &menusim
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    MENUSIM_DATABASE_URL: postgresql://menusim@postgres:5432/menusim
    MENUSIM_REDIS_URL: redis://redis:6379/0
    MENUSIM_PUBLIC_URL: ${MENUSIM_PUBLIC_URL:-}
    MENUSIM_LOG_LEVEL: info
    MENUSIM_METRICS_TOKEN: ${MENUSIM_METRICS_TOKEN:-}
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}

services:
  web:
    <<: *menusim
    # It runs the migrations before it listens.
    command: [menusim, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *menusim
    command: [menusim, worker]
    # Fits give way to the simulator. A process's niceness counts only within its own container.
    cpu_shares: 512
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, menusim, check]
      interval: 60s
      timeout: 30s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: menusim
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, menusim]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing on disk: the jobs are in PostgreSQL.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
