FROM python:3.12-slim
WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir --no-deps -r requirements.lock
COPY pyproject.toml README.md ./
COPY watchdog watchdog
# postgres, speech, or both with a comma.
ARG EXTRAS=""
RUN pip install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}"
RUN useradd --uid 1000 --home-dir /data watchdog && install -d -m 700 -o watchdog /data

USER 1000
# watchdog.yaml, its .env, the database and the speech model live here.
WORKDIR /data
VOLUME /data
ENV HF_HOME=/data/models
EXPOSE 8080
# Only what a restart can cure: /healthz also fails while a vendor is down, when callers need our fallback.
HEALTHCHECK --timeout=10s --start-period=1m CMD ["python", "-c", "from http.client import HTTPConnection; \
c = HTTPConnection('127.0.0.1', 8080, timeout=8); c.request('GET', '/healthz'); \
raise SystemExit(b'No job is being started' in c.getresponse().read())"]
ENTRYPOINT ["watchdog"]
CMD ["run", "--host", "0.0.0.0", "--port", "8080"]
