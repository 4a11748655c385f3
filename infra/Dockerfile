# From the repository's root: docker build --file infra/Dockerfile --tag headrace:local .
# For the publisher's image, which also has DuckDB, add --target publisher and tag it headrace-publisher:local.
ARG NODE_IMAGE=node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY apps apps
COPY packages packages
COPY scripts/build-kernels.js scripts/
RUN npm run build

FROM ${NODE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
# Only publishing and `headrace sql` need DuckDB. --omit=optional would also remove native code that workers need.
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && mv node_modules/@duckdb /duckdb

FROM ${NODE_IMAGE} AS runtime
# PID 1 ignores signals for which it has no handler, so tini runs as PID 1 and forwards signals to Headrace.
RUN apt-get update && apt-get install --yes --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
# Probes and Prometheus connect from outside, over IPv4 or IPv6. No port is opened unless --metrics-port is given.
ENV NODE_ENV=production HEADRACE_METRICS_HOST=::
COPY --from=dependencies /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json /app/
COPY bin /app/bin
RUN ln -s /app/bin/headrace.js /usr/local/bin/headrace
# Mount headrace.yaml and its contracts here. Only /tmp needs to be writable.
WORKDIR /etc/headrace
# This is the image's `node` user. It is given by number so that Kubernetes can verify that it is not root.
USER 1000:1000
ENTRYPOINT ["tini", "--", "headrace"]

FROM runtime AS publisher
COPY --from=dependencies /duckdb /app/node_modules/@duckdb
CMD ["publish", "--every", "30s"]

# The last stage is the default, and serves every other role.
FROM runtime
CMD ["work"]
