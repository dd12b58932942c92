# From the repository's root: docker build -f deploy/Dockerfile -t kaoiro:0.1.0 .
FROM python:3.12-slim AS build
RUN python -m venv /opt/kaoiro
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY lexicons lexicons
COPY mlask mlask
COPY proxy proxy
RUN /opt/kaoiro/bin/pip install --no-cache-dir '.[otlp]'

FROM python:3.12-slim
COPY --from=build /opt/kaoiro /opt/kaoiro
RUN useradd --uid 10001 --no-create-home kaoiro && install -d -o kaoiro -m 700 /data
# A number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /data
# The admin port stays on the container's loopback until it is given a host and a token.
ENV PATH=/opt/kaoiro/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    KAOIRO_HOST=0.0.0.0
EXPOSE 8700 8701
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('KAOIRO_ADMIN_PORT') or 8701)); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["kaoiro"]
CMD ["serve"]
