# All four services use this image. The command chooses the service, as in `serve api`.
FROM python:3.13-slim-trixie AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/wakeful UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# Dependencies come first, so that a change to the source reuses their layer.
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN uv sync --locked --no-dev --no-install-project
COPY shared shared
COPY services services
COPY cli cli
RUN uv sync --locked --no-dev --no-editable

FROM python:3.13-slim-trixie
# PACKAGES lists Debian packages for your projects' toolchains. CODERS lists coders to get from npm.
ARG PACKAGES=""
ARG CODERS=""
# Keep postgresql-client at the Postgres version in compose.yaml, as pg_dump refuses a newer server.
# The group wakeful-private must have no members. The service runs git in it, to hide the token.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client \
        git-lfs postgresql-client-17 $PACKAGES ${CODERS:+nodejs npm} \
    && if [ -n "$CODERS" ]; then npm install --global --no-audit --no-fund $CODERS; fi \
    && rm -rf /var/lib/apt/lists/* /root/.npm \
    && useradd --uid 1000 --create-home wakeful \
    && groupadd --system wakeful-private \
    && install -d -o wakeful -g wakeful -m 0700 /var/lib/wakeful
COPY --from=build /opt/wakeful /opt/wakeful
ENV PATH=/opt/wakeful/bin:$PATH WAKEFUL_HOME=/var/lib/wakeful WAKEFUL_LISTEN=0.0.0.0:8321
USER wakeful
WORKDIR /home/wakeful
EXPOSE 8321
ENTRYPOINT ["wakeful"]
CMD ["--help"]
