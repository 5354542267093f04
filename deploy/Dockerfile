# From the top of the checkout:
#   docker build -f deploy/Dockerfile --target worker -t issuetracker .
#   docker build -f deploy/Dockerfile --target renderer -t issuetracker-renderer .

FROM python:3.11-slim-bookworm AS base
# tini passes signals on, and reaps what a killed parser or browser leaves behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/issuetracker issuetracker
ENV PATH=/opt/issuetracker/bin:$PATH
WORKDIR /var/lib/issuetracker
ENTRYPOINT ["tini", "--", "issuetracker"]

FROM base AS worker-build
COPY . /src
RUN python -m venv /opt/issuetracker \
    && /opt/issuetracker/bin/pip install --no-cache-dir --constraint /src/requirements.lock "/src[parquet]"

FROM worker-build AS renderer-build
RUN /opt/issuetracker/bin/pip install --no-cache-dir --constraint /src/requirements.lock "/src[renderer]"

FROM base AS renderer
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium \
    && rm -rf /var/lib/apt/lists/*
COPY --from=renderer-build /opt/issuetracker /opt/issuetracker
USER 10001:10001
ENV RENDERER_ADDR=0.0.0.0:8090
EXPOSE 8090
HEALTHCHECK --interval=30s --timeout=20s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8090/healthz')"]
CMD ["renderer"]

FROM base AS worker
COPY --from=worker-build /opt/issuetracker /opt/issuetracker
USER 10001:10001
ENV HTTP_ADDR=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/healthz')"]
CMD ["run"]
