# Takes the place of the official NATS image. The version is Debian's, whatever the tag says.
ARG BASE
FROM $BASE
RUN apt-get update && apt-get install -y --no-install-recommends nats-server wget
