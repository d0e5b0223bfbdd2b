# Build from the root of the repository: docker build -f deploy/Dockerfile -t zombie-runtime .
# Gates run with this image's programs, so give the gate-runner an image FROM this one that adds your toolchains.

# Any Debian or Ubuntu image with Node 20.19 or newer, whose bubblewrap is 0.8 or newer.
ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# All that stays outside the bundle is ripgrep, the picture decoder and KurrentDB's client.
RUN node tools/build.mjs && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git git-lfs gnupg make openssh-client \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/package.json /opt/zombie/
COPY --from=build /src/node_modules /opt/zombie/node_modules
COPY --from=build /src/dist /opt/zombie/dist
RUN ln -s /opt/zombie/dist/zombiectl.js /usr/local/bin/zombiectl \
  && useradd --uid 10001 --user-group --create-home zombie \
  && install -d -o zombie -g zombie -m 700 /var/lib/zombie
USER 10001:10001
ENV ZOMBIE_HOME=/var/lib/zombie
WORKDIR /home/zombie
EXPOSE 7420 7421
ENTRYPOINT ["zombiectl"]
CMD ["--help"]
