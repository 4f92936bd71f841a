FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/wellkept && /opt/wellkept/bin/pip install --no-cache-dir '.[postgres,capture]'

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home wellkept && install -d -o wellkept -g wellkept -m 700 /data /models
COPY --from=build /opt/wellkept /opt/wellkept
# LOGNAME names the store's first owner.
ENV PATH=/opt/wellkept/bin:$PATH \
    WELLKEPT_HOME=/data \
    HF_HOME=/models \
    LOGNAME=admin \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME ["/data", "/models"]
EXPOSE 8765
# Not urllib, which would send the check through any proxy that the environment names.
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8765, timeout=4); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["wellkept"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8765"]
