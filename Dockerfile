FROM python:3.12-slim
WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir --no-deps -r requirements.lock
COPY pyproject.toml README.md ./
COPY watchdog watchdog
RUN pip install --no-cache-dir --no-deps . && useradd --uid 1000 watchdog && install -d -o watchdog /data
USER watchdog
# watchdog.yaml, its .env and the database live here.
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["watchdog"]
CMD ["run"]
