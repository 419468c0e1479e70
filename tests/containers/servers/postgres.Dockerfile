# Takes the place of the official Postgres image, with Debian's build of the same major version.
ARG BASE
FROM $BASE
ARG VERSION
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-$VERSION \
    && install -d -o postgres -m 0700 /var/lib/postgresql/data
COPY start-postgres /usr/local/bin/
ENV PATH=/usr/lib/postgresql/$VERSION/bin:$PATH PGDATA=/var/lib/postgresql/data
USER postgres
ENTRYPOINT ["start-postgres"]
