FROM python:3.11-slim AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/contentbot \
    && /opt/contentbot/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/contentbot/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ffmpeg \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 999 --home-dir /data contentbot \
    && install --directory --owner contentbot --mode 0700 /data
COPY --from=build /opt/contentbot /opt/contentbot
ENV PATH=/opt/contentbot/bin:$PATH CONTENTBOT_HOME=/data PYTHONUNBUFFERED=1
USER contentbot
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["contentbot"]
CMD ["serve", "--host", "0.0.0.0"]
