FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/relay UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
WORKDIR /src
# Dependencies first, so that a change to the source reuses their layer.
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --locked --no-dev --no-install-project
COPY relay relay
COPY migrations migrations
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /data relay && install -d -m 700 -o relay -g relay /data
COPY --from=build /opt/relay /opt/relay
ENV PATH=/opt/relay/bin:$PATH RELAY_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8787
# http.client, unlike urllib, ignores the proxy variables that Docker may pass in.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8787, timeout=8); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["relay", "serve", "--host", "0.0.0.0", "--port", "8787"]
